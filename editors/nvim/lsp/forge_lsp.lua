---@type vim.lsp.Config
return {
  cmd = { 'forge-lsp', 'serve' },
  filetypes = { 'sql', 'json', 'xsd' },
  root_markers = { 'forge-lsp.toml', '.git', 'dbt_project.yml' },
  commands = {
    -- What a code lens runs.
    ['forge-lsp.showDependents'] = function(command, context)
      local client = assert(vim.lsp.get_client_by_id(context.client_id))
      require('forge_lsp.dependents').list({ client = client, params = command.arguments[1] }, 1)
    end,
  },
}
