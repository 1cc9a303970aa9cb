package lspclient

import "fmt"

func (c *Client) read(verb, _, _ string) (string, error) {
	return "", fmt.Errorf("unknown command %q", verb)
}
