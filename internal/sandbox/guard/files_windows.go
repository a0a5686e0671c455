package guard

import (
	"errors"
	"io/fs"
)

func lstat(string) (status, error) {
	return status{}, errors.New("only the ssh and k8s sandboxes work on Windows; for the others, run pith in WSL")
}

func identityOf(fs.FileInfo) identity { return identity{} }
