package safefile

// CheckLinks passes everything: Windows has no root.
func CheckLinks(_, _ string) error { return nil }

// CheckPublic passes everything: access lists are not examined.
func CheckPublic(_, _ string) error { return nil }

// CheckRootOnly passes everything: access lists are not examined.
func CheckRootOnly(string) error { return nil }
