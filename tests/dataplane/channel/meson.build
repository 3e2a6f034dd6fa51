suites += {'channel': [
  files('talk.c', 'test_bridge.c', 'test_calling.c', 'test_dial.c', 'test_headers.c', 'test_transfer.c',
    'test_groups.c', 'test_passing.c', 'test_handover.c', 'test_life.c', 'test_messages.c', 'test_prompts.c',
    'test_conditions.c', 'test_metrics.c', 'test_reload.c', 'test_shared.c', 'test_started.c',
    'test_vetting.c'),
  harness]}
suites += {'conference': [
  files('../../media/sound.c', 'guest.c', 'tape.c', 'test_conference.c', 'test_listen.c',
    'test_switching.c'),
  [harness, libm]]}
suites += {'detection': [files('../../media/sound.c', 'test_detection.c'), [harness, libm]]}
suites += {'recording': [
  files('studio.c', 'talk.c', 'tape.c', 'test_record.c', 'test_record_call.c', 'test_record_files.c',
    'test_capture.c', 'test_secret.c'),
  [harness, inquiry]]}
