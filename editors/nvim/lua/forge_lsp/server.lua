-- Asks the language server.

local show = require('forge_lsp.show')

local M = {}

---A place in a document, with the client that serves it.
---@class forge_lsp.Target
---@field client vim.lsp.Client
---@field params lsp.TextDocumentPositionParams

---@return forge_lsp.Target? target nil, after a message, if the server is not attached
function M.at_cursor()
  local client = vim.lsp.get_clients({ bufnr = 0, name = 'forge_lsp' })[1]
  if not client then
    show.error('The server is not attached to this buffer. See :checkhealth forge_lsp')
    return nil
  end
  return { client = client, params = vim.lsp.util.make_position_params(0, client.offset_encoding) }
end

---Sends a request. A failure is shown to the user, and does not reach on_answer.
---@param client vim.lsp.Client
---@param method string
---@param params table
---@param on_answer? fun(result: any)
function M.ask(client, method, params, on_answer)
  local sent = client:request(method, params, function(failure, result)
    if failure then
      show.error(failure.message)
    elseif on_answer then
      on_answer(result ~= vim.NIL and result or nil)
    end
  end)
  if not sent then
    show.error('The server has stopped. See :checkhealth forge_lsp')
  end
end

return M
