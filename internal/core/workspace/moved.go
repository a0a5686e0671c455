package workspace

// LendTemps is now [View.AllowTemps].
//
//go:fix inline
func (v *View) LendTemps(names ...string) { v.AllowTemps(names...) }
