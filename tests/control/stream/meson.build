suites += {'stream': [
  files('../../media/sound.c', '../../dataplane/channel/guest.c',
    'bot.c', 'test_conversation.c', 'test_handshake.c', 'test_websocket.c'),
  [harness, libm]]}
