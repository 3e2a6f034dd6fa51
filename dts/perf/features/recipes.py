"""A use of each built-in. `n` is the size, and `i` counts the repeats."""

# Made before the clock starts, for a recipe that names them. Each may use those above it.
FIXTURES = {
    "text": 'text = Repeat("ab cd,ef 1", n / 10);',
    "wide": 'wide = Repeat("añb 语,é 1ß", n / 10);',
    "same": 'same = Repeat("a", n);',
    "blank": 'blank = Repeat(" ", n) + "x";',
    "numbers": "numbers = []; for (k = 0; k < n; k++) Push(numbers, k * 7919 % n);",
    "words": 'words = []; for (k = 0; k < n; k++) Push(words, "w" + k * 7919 % n);',
    "table": 'table = {}; for (k = 0; k < n; k++) table["k" + k] = k;',
    "rows": 'rows = []; for (k = 0; k < n / 10; k++) Push(rows, {"id": k * 7919 % n, "s": "x"});',
    "json": "json = ToJson(rows);",
    "ticket": 'for (k = 0; k < n; k++) SharedSet("t" + k, k, 5); ticket = "t1";',
    "series": 'for (k = 0; k < n / 100; k++) Count("c", 1, {"k": k}); series = {"k": 1};',
    "backlog": "backlog = Channel(); for (k = 0; k < n / 100; k++) Send(backlog, k);",
    "talking": "talking = Answer();",
}

# One use should take as long whatever the size.
CONSTANT = """
    Len(text)
    Len(wide)
    Len(table)
    Type(numbers)
    Assert(n > 0, text)
    Number("12.5" + i)
    [Int(i / 3.0), Floor(i / 3.0), Ceil(i / 3.0), Round(i / 3.0), Abs(i)]
    [Min(i, n), Max(i, n), Pow(i, 0.5), Random(n)]
    Round(i / 3.0, 2)
    Fixed(i / 3.0, 2)
    String(i / 3.0)
    Substr(text, i * 37 % n, 1)
    Substr(wide, i * 37 % n, 1)
    Substr(wide, -2)
    wide[i * 37 % n]
    [StartsWith(wide, "a"), EndsWith(wide, "a"), Code(wide), Char(65 + i)]
    Find(text, ",", n - 20)
    Find(wide, ",", n - 20)
    text += "x"
    wide += "é"
    Push(numbers, Pop(numbers))
    Insert(numbers, n - 1, Remove(numbers, n - 1))
    table["k" + (n + i)] = Remove(table, "k" + i)
    rows[i % 10].id = i
    Slice(numbers, n / 2, 3)
    [Contains(table, "k7"), Get(table, "none", 0), Get(numbers, i, 0)]
    Match(text, "^ab")
    Match(wide, "^a")
    Match("x" + i, "^x" + i + "$")
    Date(Now() + i * n)
    MakeTime(2027, 1, i)
    FormatDate(Now() + i * n)
    ParseDate("2027-01-04T10:00:0" + i % 10)
    InHours(Now() + i * n, "Mon-Fri 9:00-12:00 13:00-17:30, Sat 22:00-2:00")
    UtcOffset(Now() + i * n * 100, "Europe/Berlin")
    [SharedSet(ticket, i), SharedGet(ticket), SharedAdd(ticket, 1), SharedCompareSet(ticket, 0, 1)]
    [Count("c", 1, series), Gauge("g", i, series), Observe("o", i, series), Metric("c", series)]
    [Send(backlog, i), Receive(got, 0)]
    [Send(backlog, i), Receive(got, 0, backlog)]
    [Channel(), Now(), Uptime(), Reloading(), Draining(), Sleep(0)]
    [Connected(), Caller(), Called(), Trunk(), User(), Secure(), HangupCause()]
    Header("User-Agent")
    Cdr("field", i)
    [Registered("nobody"), Reachable("sip:1@198.51.100.9")]
    [SetLanguage("en"), Language()]
    DigitWords(String(i * n))
    NumberWords(i * n)
    MoneyWords(i * n + 0.25)
    DateWords(Now() + i * n)
    WordsToRecord()
    Sql("data", "SELECT ?", i)
"""

# One use should take time in step with the size.
LINEAR = """
    String(numbers)
    String(rows)
    Number(same)
    Substr(wide, 1)
    Replace(text, "cd", "xyz")
    Replace(wide, "语", "")
    Split(text, ",")
    Split(wide, "")
    FileName(wide)
    Join(words, ",")
    Join(numbers, ",")
    Trim(blank)
    Upper(text)
    Upper(wide)
    Lower(wide)
    Repeat("é", n)
    [PadLeft("x", n), PadRight("x", n, "é")]
    UrlEncode(wide)
    Find(same, Substr(same, n / 2) + "b")
    Contains(wide, "none")
    Find(words, "none")
    Contains(numbers, -1)
    Insert(numbers, 0, Pop(numbers))
    Push(numbers, Remove(numbers, 0))
    Slice(words, 1)
    Keys(table)
    Values(table)
    Merge(table, table)
    Reverse(words)
    Shuffle(words)
    numbers == Reverse(Reverse(numbers))
    Match(wide, "[0-9]{2}")
    MatchAll(Substr(text, 0, n / 10), "[a-z]+")
    MatchAll(Substr(wide, 0, n / 10), "[a-z]+")
    ReplacePattern(Substr(wide, 0, n / 10), "[a-z]+", "<$0>")
    ToJson(rows)
    ToJson(wide)
    FromJson(json)
    [Send(Channel(), Slice(words, 0, n / 20)), Receive(got, 0)]
    [SharedSet("big", Slice(words, 0, n / 20)), SharedGet("big")]
    Log(Substr(wide, 0, n / 10))
    Sql("data", "SELECT value FROM json_each(?)", ToJson(Slice(numbers, 0, n / 10)))
    SqlTransaction("data", [["SELECT length(?)", text]])
"""

# Or with the size times its logarithm.
SORTING = """
    Sort(numbers)
    Sort(words)
    Sort(rows, "id")
"""

# Each of `n` calls does this once, all at the same moment. One use should take as long in any
# crowd. PARTY answers and talks, and WEB answers requests and refuses streams.
CROWD = """
    [Ring(), Progress()]
    [SetHeader("X-Note", "n"), Answer()]
    Reject(486)
    [Hangup(), WaitRing(0.01), talking]
    [Play("music.wav", "#"), talking]
    [Tone("ring", 0.1), talking]
    [Secret(true), ClearKeys(), Getkeys(got, 1, 0.1), talking]
    [SendKeys("1"), talking]
    [Record(FileName(Channel() + ".wav"), 0.1, {"beep": false}), Recorded(), talking]
    [RecordCall(FileName(Channel() + ".wav")), StopRecordCall(), RecordedCall(), talking]
    [Quality(), Handover(), talking]
    [Hangup(), Call(PARTY, 1), talking]
    [WaitAnswer(start Dial(PARTY, 1)), talking]
    [Transfer(PARTY), talking]
    [Bridge(Partner(), 0.1), talking]
    [start Listen(Partner()), talking]
    [Watch(Partner()), talking]
    [start Conference("all"), Sleep(0.05), MemberCount("all"), Mute(Channel(), true), talking]
    [start Conference("all"), Sleep(0.05), Kick(Channel()), talking]
    [start Conference("r" + Channel()), Sleep(0.05), Members("r" + Channel()), talking]
    [start RecordConference("r" + Channel(), FileName(Channel() + ".wav")), talking]
    [DetectMachine(0.1), WaitBeep(0.1), talking]
    [Wait(start Sleep(0.01)), WaitAny([start Sleep(0.01)], 1), Done(start Sleep(1))]
    Stop(start Sleep(1))
    Http("GET", WEB)
    [Stream(Replace(WEB, "http", "ws")), talking]
    [start Speak("Good morning."), talking]
    [start SayDigits("123"), talking]
    [start SayNumber(123), talking]
    [start SayMoney(1.23), talking]
    [start SayDate("2027-01-04"), talking]
    [Queue("sales", {"max_wait": 0.1}), talking]
    [QueueStatus("sales"), AgentStatus("1001")]
    [AgentLogin("1002"), AgentPause("1002"), AgentLogout("1002")]
    [Supervise("1001"), talking]
"""

# For the crowd: every second channel's is the one before it.
PARTNER = """
function Partner() {
    k = SharedAdd("pairs" + Called(), 1) - 1;
    SharedSet(Called() + "." + k, Channel());
    Sleep(0.01);
    return SharedGet(Called() + "." + (k % 2 == 0 ? k + 1 : k - 1));
}
"""

DISTRIBUTOR = 'Distribute({"sales": {"agents": ["1001", "1002"]}});'

# Each is done `n` times in `ringway test`, with SUBJECTS to call.
REHEARSED = """
    Call("subject", 5); Expect("music.wav"); ExpectHangup(); Sleep(1);
    Call("subject", 5); ExpectPart("music.wav"); Hangup(); Sleep(1);
    Call("speaker", 5); ExpectSpeech("good morning"); Hangup(); Sleep(1);
    Call("streamer", 5); ExpectStream(); EndStream(); Hangup(); Sleep(1);
    HttpReply("GET", "http://a.test/" + i); Http("GET", "http://a.test/" + i); HttpRequests();
"""
SUBJECTS = {
    "subject": 'while (true) { WaitRing(); Play("music.wav"); Hangup(); }',
    "speaker": 'while (true) { WaitRing(); Speak("Good morning."); Hangup(); }',
    "streamer": 'while (true) { WaitRing(); Stream("ws://a.test/"); Hangup(); }',
}


def lines(recipes: str) -> list[str]:
    return [line.strip() for line in recipes.strip().splitlines()]
