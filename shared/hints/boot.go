package hints

import "nodemeta/shared/glob"

// BootTaints match the taints that a node loses once it is ready. They get no hint, because a hint for one
// would block scale-ups that work without it.
var BootTaints = glob.List{"*not-ready*", "*notready*", "*startup*", "*uninitialized", "*unregistered", "ignore-taint.*", "readiness.k8s.io/*"}
