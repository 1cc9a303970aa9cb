if vim.g.loaded_forge_lsp then
  return
end
vim.g.loaded_forge_lsp = true

vim.api.nvim_create_autocmd({ 'BufReadPost', 'BufNewFile' }, {
  group = vim.api.nvim_create_augroup('forge_lsp', {}),
  desc = "Attach to the files of the user's forge-lsp plugins, and of dbt projects",
  callback = function(event)
    require('forge_lsp.plugins').attach(event.buf)
  end,
})

---Defines a command that acts on the name under the cursor.
---@param name string
---@param options vim.api.keyset.user_command
---@param act fun(target: forge_lsp.Target, call: vim.api.keyset.create_user_command.command_args)
local function command(name, options, act)
  vim.api.nvim_create_user_command(name, function(call)
    local target = require('forge_lsp.server').at_cursor()
    if target then
      act(target, call)
    end
  end, options)
end

command('ForgeLineage', { desc = 'Open the lineage graph in a browser' }, function(target)
  require('forge_lsp.lineage').open(target)
end)

command('ForgeDependents', { desc = 'List dependents to a depth; 0 means any', nargs = '?' }, function(target, call)
  if not call.args:match('^%d*$') then
    return require('forge_lsp.show').error('The depth is a whole number, and 0 means any depth.')
  end
  require('forge_lsp.dependents').list(target, tonumber(call.args) or 1)
end)

command('ForgeDelete', { desc = 'Delete safely; with ! as a cascade', bang = true }, function(target, call)
  require('forge_lsp.delete').plan(target, call.bang)
end)
