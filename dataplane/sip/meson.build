sip_dependencies = [
  net,
  media,
  dependency('libhs', include_type: 'system'),
  dependency('libosip2'),
]

sip = declare_dependency(
  link_with: static_library('sip',
    'arena.c', 'aside.c', 'compose.c', 'dialog.c', 'forward.c', 'headers.c', 'history.c', 'message.c',
    'record.c', 'redirect.c', 'refer.c', 'request.c', 'respond.c', 'session.c',
    'admission.c', 'conduit.c', 'credentials.c', 'digest.c', 'directory.c', 'exchange.c', 'hops.c',
    'invite.c', 'locate.c', 'login.c', 'nat.c', 'referral.c', 'registrar.c', 'registration.c',
    'replaces.c', 'report.c', 'target.c', 'transport.c', 'trunk.c', 'upkeep.c',
    'backlog.c', 'body.c', 'fields.c', 'intake.c', 'rebuff.c', 'redaction.c', 'seal.c', 'via.c', 'witness.c',
    'screen.c', 'sdp.c', 'sip.c', 'transaction.c', 'uac.c', 'uas.c', 'uri.c',
    dependencies: sip_dependencies),
  dependencies: sip_dependencies)
