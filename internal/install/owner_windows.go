package install

// IsOwn is always true: a new file takes its folder's permissions, whoever writes it.
func (Cache) IsOwn() bool { return true }
