call = declare_dependency(
  link_with: static_library('call',
    'bands.c', 'member.c', 'room.c',
    'beat.c', 'feed.c', 'foresight.c', 'player.c', 'press.c', 'sound.c',
    'call.c', 'handover.c', 'offer.c', 'outcome.c', 'pacer.c', 'relay.c', 'rtp_ports.c', 'signalling.c', 'stream.c',
    'cipher.c', 'keying.c', 'latch.c', 'protection.c', 'quality.c', 'reports.c', 'secure.c', 'veil.c', 'watch.c',
    'stream_receive.c', 'stream_send.c',
    'cdr.c', 'cdr_fields.c', 'recorder.c',
    'downlink.c', 'duct.c', 'uplink.c',
    dependencies: sip),
  dependencies: sip)
