package box

// FollowedName is a file in an agent's folder of the gate, which is there while a
// daemon looks after it. A daemon that is stopped removes it; one that is killed cannot.
const FollowedName = "followed"
