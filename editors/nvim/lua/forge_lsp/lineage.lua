-- Opens the lineage graph in a browser.

local server = require('forge_lsp.server')
local show = require('forge_lsp.show')

local M = {}

---Writes a file that only the user can read, in the folder that Neovim removes when it exits.
---@param html string
---@return string? path
---@return string? failure
local function write_page(html)
  local path = vim.fn.tempname() .. '-lineage.html'
  local file, failure = vim.uv.fs_open(path, 'wx', tonumber('600', 8))
  if not file then
    return nil, failure
  end
  local written
  written, failure = vim.uv.fs_write(file, html)
  vim.uv.fs_close(file)
  if written ~= #html then
    return nil, failure or 'the disk is full'
  end
  return path
end

---@param target forge_lsp.Target
function M.open(target)
  ---@param page? { html: string }
  server.ask(target.client, 'forge/graphPage', target.params, function(page)
    if not page then
      return show.info('There is no table, column or artifact here.')
    end
    local path, failure = write_page(page.html)
    if not path then
      return show.error('Cannot write the graph: ' .. failure)
    end
    local _, refusal = vim.ui.open(path)
    if refusal then
      show.error(('Cannot open %s: %s'):format(path, refusal))
    end
  end)
end

return M
