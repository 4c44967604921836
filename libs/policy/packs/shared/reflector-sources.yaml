# Only the sources of automatic mirrors, and not every object of the kind.
backupIf: owner.metadata.annotations[?'reflector.v1.k8s.emberstack.com/reflection-auto-enabled'].orValue('').lowerAscii() == 'true'
