package lsp

func (s *server) reading() feature { return feature{} }
