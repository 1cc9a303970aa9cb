package graph

import "testing"

func TestParseURN(t *testing.T) {
	const prefix, uuid = "urn:core:platform:civitas:element:common:", "0a1b2c3d-0000-8000-8000-000000000001"
	for rest, want := range map[string][2]string{
		"Tree":                    {"Tree", ""},
		"Tree:1.0.0":              {"Tree", "1.0.0"},
		"Tree:6.0#/properties/x":  {"Tree", "6.0"},
		"Tree:1.0.0-rc.1":         {"Tree", "1.0.0-rc.1"},
		"Tree:a1b2c3d4e5":         {"Tree:a1b2c3d4e5", ""},
		"Tree:a1b2c3d4e5:latest":  {"Tree:a1b2c3d4e5", "latest"},
		"Tree:1234567890":         {"Tree:1234567890", ""},
		uuid + ":1234567890":      {uuid, "1234567890"},
		"Tree:a1b2c3d4e5:newest":  {},
		"Tree:a1b2c3d4e5:1.0:1.0": {},
		"Tree:":                   {},
		"Tr\tee":                  {},
	} {
		got, ok := ParseURN(prefix + rest)
		if ok != (want[0] != "") || ok && (got.Logical != prefix+want[0] || got.Version != want[1] || got.Kind != "element") {
			t.Errorf("%s: got %+v, %v", rest, got, ok)
		}
	}
}

func TestCompareVersions(t *testing.T) {
	for pair, want := range map[[2]string]int{
		{"1.10.0", "1.9.0"}: 1, {"1.0", "1.0.0"}: 0, {"1.0.5-rc", "1.0.1"}: -1, {"2", "100000000000000000000"}: -1,
	} {
		if got := CompareVersions(pair[0], pair[1]); got != want {
			t.Errorf("%v: got %d, want %d", pair, got, want)
		}
	}
}
