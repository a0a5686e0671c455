package guard

import (
	"slices"
	"strings"
)

// protectedNames are the names of files and folders that make the host run code, wherever they are.
var protectedNames = []string{
	".pith", ".pi", ".claude", ".codex", ".agents", ".gemini", ".cursor", ".mcp.json",
	".vscode", ".idea", ".zed", ".devcontainer", ".envrc", ".ripgreprc", ".gitconfig", ".gitmodules",
	".profile", ".bashrc", ".bash_profile", ".bash_login", ".bash_logout", ".zshenv", ".zprofile", ".zshrc", ".zlogin", ".zlogout",
}

// gitNames are the names that make the host run code when they are in a git folder.
var gitNames = []string{"hooks", "config", "config.worktree", "commondir"}

// containsFold reports whether names has name. It ignores case, as some file systems do.
func containsFold(names []string, name string) bool {
	return slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
}

// secrets stay hidden where the policy or a toolchain opens a part of the home folder around them.
var secrets = []string{
	".pith", ".pi", ".claude", ".claude.json", ".claude.json.backup", ".codex", ".gemini", ".qwen", ".cursor", ".copilot", ".continue",
	".aider.conf.yml", ".config/opencode", ".config/crush", ".config/goose", ".config/github-copilot",
	".local/share/opencode", ".local/share/crush", ".local/share/goose", ".cache/huggingface/token", ".cache/huggingface/stored_tokens",

	".ssh", ".gnupg", ".aws", ".azure", ".kube", ".docker", ".config/gh", ".config/gcloud", ".config/glab-cli", ".config/containers",
	".netrc", ".npmrc", ".pypirc", ".pgpass", ".vault-token", ".git-credentials", ".config/git/credentials", ".cache/git/credential",
	".cargo/credentials", ".cargo/credentials.toml", ".gem/credentials", ".terraform.d/credentials.tfrc.json",
	".m2/settings.xml", ".m2/settings-security.xml", ".gradle/gradle.properties", ".my.cnf", ".local/share/uv/credentials",
	".password-store", ".local/share/keyrings", "Library/Keychains", ".Xauthority",
	".mozilla", ".config/google-chrome", ".config/chromium",

	// Provider keys are often exported in these.
	".profile", ".bashrc", ".bash_profile", ".zshenv", ".zprofile", ".zshrc", ".config/fish", ".env", ".bash_history", ".zsh_history",
}

// secretVariables name a secret that is not in its usual place.
var secretVariables = []string{
	"PITH_DIR", "PI_CODING_AGENT_DIR", "CLAUDE_CONFIG_DIR", "CODEX_HOME", "GNUPGHOME", "KUBECONFIG", "DOCKER_CONFIG", "GH_CONFIG_DIR",
	"CLOUDSDK_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS", "NPM_CONFIG_USERCONFIG", "NETRC", "SSH_AUTH_SOCK", "XAUTHORITY",
	// AWS's configuration can also name a credential_process, which pith runs outside the sandbox.
	"AWS_SHARED_CREDENTIALS_FILE", "AWS_CONFIG_FILE", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
}

// sharedFolders and sharedVariables are where the host keeps sockets, and other
// programs' temporary files.
var (
	sharedFolders   = []string{"/tmp", "/var/tmp", "/run", "/var/run"}
	sharedVariables = []string{"TMPDIR", "XDG_RUNTIME_DIR", "TMUX_TMPDIR"}
)

// portableVariables are passed to every sandbox.
var portableVariables = []string{
	"LANG", "LANGUAGE", "LC_*", "TZ", "TERM", "COLORTERM", "NO_COLOR", "CI", "AI_AGENT", "PI_CODING_AGENT", "GIT_AUTHOR_*", "GIT_COMMITTER_*",
}

// localVariables describe this machine's programs.
var localVariables = []string{
	"PATH", "HOME", "USER", "LOGNAME", "SHELL", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_DATA_DIRS", "SSL_CERT_FILE", "SSL_CERT_DIR",
	"CC", "CXX", "CFLAGS", "CXXFLAGS", "LDFLAGS", "LD_LIBRARY_PATH", "PKG_CONFIG_PATH", "SDKROOT", "DEVELOPER_DIR",
	"GOROOT", "GOFLAGS", "GOTOOLCHAIN", "GOEXPERIMENT", "GOPRIVATE", "GONOSUMDB", "CGO_*",
	"JAVA_HOME", "CARGO_HOME", "RUSTUP_HOME", "RUSTUP_TOOLCHAIN",
	"PYENV_ROOT", "PYENV_VERSION", "PYTHONPATH", "VIRTUAL_ENV", "CONDA_PREFIX", "NODE_PATH", "NVM_DIR", "VOLTA_HOME", "ASDF_DIR", "ASDF_DATA_DIR",
	"MAMBA_ROOT_PREFIX", "UV_PYTHON_INSTALL_DIR", "UV_TOOL_DIR", "MISE_DATA_DIR",
}

// caches give each variable its folder in the private cache.
var caches = []struct{ variable, folder string }{
	{"XDG_CACHE_HOME", "cache"},
	{"XDG_STATE_HOME", "state"},
	{"GOCACHE", "go-build"},
	{"GOPATH", "go"},
	{"GOMODCACHE", "go/pkg/mod"},
	{"npm_config_cache", "npm"},
	{"YARN_CACHE_FOLDER", "yarn"},
	{"YARN_GLOBAL_FOLDER", "yarn-berry"},
	{"BUN_INSTALL_CACHE_DIR", "bun"},
	{"PIP_CACHE_DIR", "pip"},
	{"UV_CACHE_DIR", "uv"},
	{"GRADLE_USER_HOME", "gradle"},
	{"CCACHE_DIR", "ccache"},
}
