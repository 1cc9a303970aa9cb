-- Drives Neovim's own LSP client over a copy of testdata/example.

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 10), 'timed out waiting for ' .. what)
end

local function go_to(file, pattern)
  vim.cmd('hide edit ' .. file)
  vim.fn.cursor(1, 1)
  assert(vim.fn.search(pattern) > 0, pattern .. ' is not in ' .. file)
  wait_for('the client', function()
    local client = vim.lsp.get_clients({ bufnr = 0, name = 'forge_lsp' })[1]
    return client ~= nil and client.initialized
  end)
end

local function errors_in(file)
  return vim.diagnostic.get(vim.fn.bufadd(file), { severity = vim.diagnostic.severity.ERROR })
end

local function hover()
  local buffer = vim.api.nvim_get_current_buf()
  vim.lsp.buf.hover()
  wait_for('the hover', function() return vim.b[buffer].lsp_floating_preview ~= nil end)
  local window = vim.b[buffer].lsp_floating_preview
  local text = table.concat(vim.api.nvim_buf_get_lines(vim.api.nvim_win_get_buf(window), 0, -1, false), '\n')
  vim.api.nvim_win_close(window, true)
  return text
end

-- Definition, of a column and of a URN.
go_to('sql/mart/revenue.sql', [[f\.\zsstarted_at]])
vim.lsp.buf.definition()
wait_for('the jump', function() return vim.fn.expand('%:t') == 'tables.sql' end)
assert(vim.fn.expand('<cword>') == 'started_at', vim.fn.getline('.'))

go_to('artifacts/dock-import.pipeline.json', 'ReadingToStatus')
vim.lsp.buf.definition()
wait_for('the jump', function() return vim.fn.expand('%:t') == 'reading-to-status.mapping.json' end)

-- References, one of them through a star.
go_to('sql/raw/tables.sql', 'is_test')
local found
vim.lsp.buf.references({ includeDeclaration = false }, { on_list = function(list) found = list.items end })
wait_for('the references', function() return found ~= nil end)
local places = vim.tbl_map(function(item) return vim.fs.basename(item.filename) .. ':' .. item.lnum end, found)
table.sort(places)
assert(table.concat(places, ' ') == 'revenue.sql:6 trips.sql:4 trips.sql:7', vim.inspect(places))

-- Hover.
go_to('sql/mart/revenue.sql', [[AS \zstotal]])
local text = hover()
for _, part in ipairs({ 'mart.revenue.total', 'sum(f.net_fare)', 'trip.fare_cents', 'best_districts.sql' }) do
  assert(text:find(part, 1, true), part .. ' is not in:\n' .. text)
end

-- An unsaved edit raises an error in a file that is not open, and undoing it clears that.
go_to('sql/mart/revenue.sql', [[AS \zstotal]])
vim.cmd('normal! ciwsümme')
wait_for('the error', function() return #errors_in('sql/reports/best_districts.sql') == 1 end)
assert(errors_in('sql/reports/best_districts.sql')[1].code == 'unresolved-column')
vim.cmd('undo')
wait_for('the error to clear', function() return #errors_in('sql/reports/best_districts.sql') == 0 end)

-- A save. The test that runs this script reads its rows back from the store.
go_to('sql/staging/trips.sql', 'net_fare')
vim.cmd('normal! A, round(t.fare_cents, -2) AS rounded')
vim.cmd('write')

local client = vim.lsp.get_clients({ name = 'forge_lsp' })[1]
client:stop()
wait_for('the server to stop', function() return client:is_stopped() and vim.lsp.get_client_by_id(client.id) == nil end)
print('all steps passed')
