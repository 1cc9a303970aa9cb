package artifact

import (
	"regexp"
	"strings"
)

var (
	secretKey = regexp.MustCompile(`(?i)(password|passwd|pwd|passphrase|secret|token|api[-_]?key|private[-_]?key|authorization)$`)
	// Each alternative has one group: a URL, a parameter, and the connection strings of Go's MySQL driver and of Oracle.
	secretInText = regexp.MustCompile(`(?i)://[^/@:\s]*:(\S+)@|(?:^|[?&;\s])(?:password|pwd)\s*=\s*([^&;\s]+)|^[\w.-]+:([^\s/]\S*)@\w*[(/]|jdbc:oracle:\w+:\w+/(\S+)@`)
	portAndPath  = regexp.MustCompile(`^\d+/`)
	placeholder  = regexp.MustCompile(`^(\w+ )?(\$\{[^}]*\}|\{\{.*\}\}|#\{[^}]*\}|\$[A-Z_][A-Z0-9_]*|)$`)
)

// secretIn returns the key of the first literal password in a detached document, or "".
func secretIn(document *value) (key string) {
	var search func(v *value, within string)
	search = func(v *value, within string) {
		if v.key != "" {
			within = v.key
		}
		if key == "" && isSecret(v, within) {
			key = within
		}
		for _, child := range v.children {
			if v.key != "fields" { // a Mapping's keys are paths
				search(child, within)
			}
		}
	}
	search(document, "")
	return key
}

func isSecret(v *value, key string) bool {
	if secretKey.MatchString(key) {
		return v.is('0') || !placeholder.MatchString(v.string())
	}
	match := secretInText.FindStringSubmatch(v.string())
	if match == nil {
		return false
	}
	secret := strings.Join(match[1:], "")
	return !placeholder.MatchString(secret) && !portAndPath.MatchString(secret)
}
