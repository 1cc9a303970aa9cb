package lsp

func (s *server) graphing() feature { return feature{} }
