package packages

import "github.com/pith/pith/internal/config/pkgsource"

//go:fix inline
const Local = pkgsource.Local

//go:fix inline
func NPM(name, version string) pkgsource.Source { return pkgsource.NPM(name, version) }

//go:fix inline
func Parse(text string) (pkgsource.Source, error) { return pkgsource.Parse(text) }
