package artifact

import "testing"

func TestLiteralPasswords(t *testing.T) {
	for member, want := range map[string]bool{
		`"password": "x"`: true, `"password": 123456`: true, `"headers": {"Authorization": "Bearer abc"}`: true,
		`"dsn": "postgres://u:x@h/d"`: true, `"dsn": "postgres://u:x/y@h/d"`: true, `"dsn": "host=h password=x"`: true, `"urls": ["http://h/?pwd=x"]`: true,
		`"dsn": "u:x@tcp(h:3306)/d"`: true, `"dsn": "jdbc:oracle:thin:u/x@h:1521/d"`: true,

		`"password": "${P}"`: false, `"password": ""`: false, `"password": null`: false, `"Authorization": "Bearer ${T}"`: false,
		`"dsn": "postgres://u:${P}@h/d"`: false, `"dsn": "postgres://u@h/d"`: false, `"url": "https://h:8080/@me/x"`: false,
		`"url": "https://h/@me/x"`: false, `"contact": "mailto:me@example.org"`: false, `"fields": {"$.token": "$.t"}`: false,
	} {
		if document, _ := detach("{" + member + "}"); (secretIn(document) != "") != want {
			t.Errorf("%s: want %v", member, want)
		}
	}
}

func TestXMLIsStoredTheSameHoweverItWasSaved(t *testing.T) {
	const want = "<?xml version='1.0' encoding='UTF-8'?>\n<a>Größe</a>"
	for _, saved := range []string{
		"<?xml version='1.0' encoding='UTF-8'?>\r\n<a>Größe</a>",
		"<?xml version='1.0' encoding='ISO-8859-1'?>\n<a>Gr\xf6\xdfe</a>",
		"<?xml version='1.0' encoding='UTF-16'?>\n<a>Größe</a>",
	} {
		if got, readable := plainXML(saved); got != want || !readable {
			t.Errorf("%q became %q", saved, got)
		}
	}
	if _, readable := plainXML("<a>\xf6</a>"); readable {
		t.Error("an undeclared encoding was guessed")
	}
}
