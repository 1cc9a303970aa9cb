-- Drives Neovim's own LSP client, and the plugin in editors/nvim, over a copy of testdata/example.

local function wait_for(what, condition)
  assert(vim.wait(30000, condition, 10), 'timed out waiting for ' .. what)
end

local function expect(wanted, get)
  vim.wait(30000, function() return vim.deep_equal(wanted, get()) end, 10)
  assert(vim.deep_equal(wanted, get()), ('got %s\nwant %s'):format(vim.inspect(get()), vim.inspect(wanted)))
end

local messages = {}
vim.notify = function(message) table.insert(messages, message) end

local function told(command, part)
  messages = {}
  vim.cmd(command)
  wait_for(command .. ' to say ' .. part, function() return table.concat(messages):find(part, 1, true) ~= nil end)
end

local function go_to(file, pattern)
  vim.cmd('cclose')
  if vim.fn.expand('%:.') ~= file then
    vim.cmd('hide edit ' .. file)
  end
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

local function quickfix()
  local list = vim.fn.getqflist({ title = 0, items = 0 })
  local lines = { list.title }
  for _, item in ipairs(list.items) do
    local file = vim.fs.basename(vim.fn.bufname(item.bufnr))
    table.insert(lines, ('%s:%d:%d %s'):format(file, item.lnum, item.col, item.text))
  end
  return lines
end

local function shown_lines()
  return vim.api.nvim_buf_get_lines(0, 0, -1, false)
end

told('ForgeLineage', 'not attached')

-- A plugin's file starts the server, and is analysed as it is typed. Other Python is left alone.
vim.fn.mkdir('app')
vim.fn.writefile({ 'import psycopg', 'cur.execute("SELECT ended_at FROM raw.trip")' }, 'app/trips.py')
vim.cmd('edit setup.py')
go_to('app/trips.py', 'ended_at')
assert(hover():find('raw.trip.ended_at', 1, true))
vim.cmd('normal! ixy')
expect({ 'unresolved-column' }, function() return vim.tbl_map(function(d) return d.code end, vim.diagnostic.get(0)) end)
assert(#vim.lsp.get_clients({ bufnr = vim.fn.bufnr('setup.py') }) == 0)
vim.cmd('undo')
vim.fn.delete('app', 'rf')
vim.cmd('bwipeout!')

-- So is the YAML of a dbt project, and no other.
vim.fn.mkdir('shop/models', 'p')
vim.fn.writefile({ 'name: shop' }, 'shop/dbt_project.yml')
vim.fn.writefile({ 'select 1 as total' }, 'shop/models/sums.sql')
vim.fn.writefile({ 'models: [{name: sums, columns: [{name: total}]}]' }, 'shop/models/schema.yml')
vim.cmd('edit other.yml')
go_to('shop/models/schema.yml', 'total')
vim.cmd('normal! ixy')
expect({ 'unresolved-column' }, function() return vim.tbl_map(function(d) return d.code end, vim.diagnostic.get(0)) end)
assert(#vim.lsp.get_clients({ bufnr = vim.fn.bufnr('other.yml') }) == 0)
vim.cmd('undo')
vim.fn.delete('shop', 'rf')
vim.cmd('bwipeout!')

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

-- Colours: the default scheme tells a relation, a CTE and a column apart.
local function colour_of(pattern)
  go_to('sql/mart/revenue.sql', pattern)
  wait_for('a token', function() return #(vim.lsp.semantic_tokens.get_at_pos() or {}) > 0 end)
  local group = '@lsp.type.' .. vim.lsp.semantic_tokens.get_at_pos()[1].type
  return vim.api.nvim_get_hl(0, { name = group, link = false }).fg
end
local relation, cte, column = colour_of([[JOIN \zsstation]]), colour_of([[FROM \zsfinished]]), colour_of('district')
assert(relation ~= cte and cte ~= column and column ~= relation)

-- A hint follows an edit to another buffer.
local revenue = vim.api.nvim_get_current_buf()
local function hints()
  return vim.tbl_map(function(hint) return hint.inlay_hint.label end, vim.lsp.inlay_hint.get({ bufnr = revenue }))
end
vim.lsp.inlay_hint.enable(true, { bufnr = revenue })
expect({ 'id, start_station, started_at, ended_at and 4 more' }, hints)
vim.cmd('split')
go_to('sql/raw/tables.sql', 'is_test')
vim.cmd('normal! Iextra int, ')
expect({ 'id, start_station, started_at, ended_at and 5 more' }, hints)
vim.cmd('undo | only')

-- Dependents, to a depth and from a lens.
go_to('sql/raw/tables.sql', 'fare_cents')
told('ForgeDependents deep', 'whole number')
vim.cmd('ForgeDependents')
local direct = {
  'Dependents of raw.trip.fare_cents',
  'trips.sql:5:11 staging.trips.fare_cents (value)',
  'trips.sql:5:11 staging.trips.net_fare (value)',
}
expect(direct, quickfix)
go_to('sql/raw/tables.sql', 'fare_cents')
vim.cmd('ForgeDependents 0')
expect(vim.list_extend(direct, {
  'revenue.sql:6:12 mart.revenue (read) through staging.trips.fare_cents',
  'revenue.sql:10:14 mart.revenue.total (value) through staging.trips.net_fare',
  'best_districts.sql:2:11 sql/reports/best_districts.sql (value) through mart.revenue',
  'best_districts.sql:1:22 sql/reports/best_districts.sql (value) through mart.revenue.total',
}), quickfix)
go_to('sql/mart/availability.sql', 'availability')
told('ForgeDependents', 'No dependent of mart.availability is proved')
go_to('sql/reports/best_districts.sql', 'LIMIT')
told('ForgeDependents', 'There is no')

if vim.lsp.codelens.enable then
  go_to('sql/staging/trips.sql', 'trips')
  vim.lsp.codelens.enable(true, { bufnr = 0 })
  wait_for('the lens', function() return #vim.lsp.codelens.get({ bufnr = 0 }) == 1 end)
  vim.lsp.codelens.run()
  expect({ 'Dependents of staging.trips', 'revenue.sql:6:19 mart.revenue (value)' }, quickfix)
end

-- Lineage. No browser is started.
local opened
vim.ui.open = function(path) opened = path end
go_to('sql/mart/revenue.sql', [[AS \zstotal]])
vim.cmd('ForgeLineage')
wait_for('the page', function() return opened ~= nil end)
local page = table.concat(vim.fn.readfile(opened), '\n')
assert(opened:match('%.html$') and page:find('</html>', 1, true) and page:find('fare_cents', 1, true), opened)
assert(vim.fn.getfperm(opened) == 'rw-------', vim.fn.getfperm(opened))
vim.ui.open = function() return nil, 'no handler found' end
told('ForgeLineage', '-lineage.html: no handler found')
vim.cmd('hide edit sql/empty.sql | call setline(1, "SELECT 1")')
go_to('sql/empty.sql', 'SELECT')
told('ForgeLineage', 'There is no')
told('ForgeDelete', 'There is no')
vim.cmd('bwipeout!')

-- Safe delete: blocked, unknown, and safe for SQL, which is only judged.
local answer, previewed
vim.ui.select = function(_, _, on_choice)
  previewed = shown_lines()
  on_choice(answer)
end
go_to('artifacts/dock-feed.source.json', 'DockFeed')
vim.cmd('ForgeDelete')
expect({
  'Deleting datasource "Dock feed" is blocked',
  'dock-import.pipeline.json:7:53 blocks: pipeline "Dock import" (pipeline-node)',
}, quickfix)
go_to('sql/mart/availability.sql', 'availability')
vim.api.nvim_buf_set_lines(0, -1, -1, false, { 'TABLE mart.availability WHERE;' })
vim.cmd('ForgeDelete')
expect({
  'Deleting view mart.availability may not be safe',
  'availability.sql:6:1 may use it: a statement that could not be parsed',
}, quickfix)
go_to('sql/mart/availability.sql', 'availability')
vim.cmd('undo')
go_to('sql/mart/availability.sql', 'availability')
vim.cmd('ForgeDelete')
expect('Deleting view mart.availability is safe.', function() return shown_lines()[1] end)
assert(shown_lines()[2]:find('Only artifact files', 1, true) and previewed == nil)
vim.cmd('normal q')
assert(vim.fn.expand('%:t') == 'availability.sql')

-- An artifact goes only once the user agrees, and with a bang takes along what nothing else holds.
go_to('artifacts/docks.dataset.json', 'title')
answer = 'Cancel'
vim.cmd('ForgeDelete')
expect({
  'Deleting dataset "Dock availability" is safe.',
  '', 'Deletes:', '  dataset "Dock availability"',
  '', 'Files:', '  artifacts/docks.dataset.json',
}, function() return previewed end)
assert(#vim.api.nvim_list_wins() == 1 and #vim.fn.readdir('artifacts') == 7)
vim.fn.writefile({
  '{"id": "urn:core:city:bikeshare:dataset:mobility:Other:1.0.0", "title": "Two\\nlines",',
  ' "dataSourceRefs": ["urn:core:city:bikeshare:datasource:mobility:DockFeed"]}',
}, 'artifacts/other.json')
go_to('artifacts/other.json', 'Other')
vim.cmd('write')
go_to('artifacts/dock-feed.source.json', 'DockFeed')
expect(true, function() return hover():find('Two lines', 1, true) ~= nil end)
go_to('artifacts/docks.dataset.json', 'title')
answer = 'Delete'
vim.cmd('ForgeDelete!')
expect({ 'dock-feed.source.json', 'dock-reading.schema.json', 'other.json' }, function()
  return vim.fn.readdir('artifacts')
end)
assert(vim.list_contains(previewed, '  datasource "Dock feed", held by dataset "Two^@lines"'), vim.inspect(previewed))

-- The health check, with the program and without.
local function health()
  vim.cmd('silent checkhealth forge_lsp')
  local report = table.concat(shown_lines(), '\n')
  vim.cmd('bwipeout')
  return report
end
local report = health()
assert(report:find('OK forge-lsp devel at', 1, true) and report:find('OK Serving ' .. vim.fn.getcwd(), 1, true), report)
assert(not report:find('ERROR') and not report:find('WARNING'), report)
vim.lsp.config('forge_lsp', { cmd = { 'no-such-program' } })
assert(health():find('ERROR no-such-program was not found', 1, true))
vim.lsp.config('forge_lsp', { cmd = { 'forge-lsp', 'serve' } })

-- The help page: its tags are up to date, each command has one, and its links lead somewhere.
local help, fresh = vim.api.nvim_get_runtime_file('doc/forge-lsp.txt', false)[1], vim.fn.tempname()
vim.fn.mkdir(fresh)
vim.fn.writefile(vim.fn.readfile(help), fresh .. '/forge-lsp.txt')
vim.cmd.helptags(fresh)
assert(vim.deep_equal(vim.fn.readfile(fresh .. '/tags'), vim.fn.readfile(vim.fs.dirname(help) .. '/tags')), 'run :helptags')
local commands = vim.fn.getcompletion('Forge', 'command')
assert(#commands == 3, vim.inspect(commands))
for _, name in ipairs(commands) do
  vim.cmd.help(':' .. name)
  assert(vim.fn.expand('%:t') == 'forge-lsp.txt' and vim.fn.getline('.'):find(name), name)
end
for link in table.concat(shown_lines(), '\n'):gmatch('|(%S+)|') do
  assert(vim.list_contains(vim.fn.getcompletion(link, 'help'), link), link)
end
vim.cmd('helpclose')

-- A save. The test that runs this script reads its rows back from the store.
go_to('sql/staging/trips.sql', 'net_fare')
vim.cmd('normal! A, round(t.fare_cents, -2) AS rounded')
vim.cmd('write')

assert(#vim.lsp.get_clients({ name = 'forge_lsp' }) == 1)
local client = vim.lsp.get_clients({ name = 'forge_lsp' })[1]
client:stop()
wait_for('the server to stop', function() return client:is_stopped() and vim.lsp.get_client_by_id(client.id) == nil end)
print('all steps passed')
