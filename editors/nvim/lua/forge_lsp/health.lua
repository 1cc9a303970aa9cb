-- :checkhealth forge_lsp

local M = {}

---@param command string[]|function
local function check_program(command)
  if type(command) ~= 'table' then
    return vim.health.info('cmd is a function, so the program is not checked')
  end
  local path = vim.fn.exepath(command[1])
  if path == '' then
    return vim.health.error(command[1] .. ' was not found', {
      "Run `make install` in forge-lsp's folder, and put Go's bin folder on your PATH.",
      'Or name the program: :help forge-lsp-setup',
    })
  end
  local started, process = pcall(vim.system, { path, 'version' }, { text = true })
  local result = started and process:wait(10000) or { stderr = process }
  if result.code == 0 then
    vim.health.ok(('%s at %s'):format(vim.trim(result.stdout), path))
  else
    vim.health.error(('%s does not run: %s'):format(path, vim.trim(result.stderr or '')))
  end
end

local function check_clients()
  local clients = vim.lsp.get_clients({ name = 'forge_lsp' })
  if #clients == 0 then
    vim.health.info('No server is running. It starts with the first SQL, JSON or XSD file, or one that a plugin reads.')
  end
  for _, client in ipairs(clients) do
    if client.root_dir then
      vim.health.ok('Serving ' .. client.root_dir)
    else
      vim.health.warn('A file is in no workspace, and is analysed alone', {
        'Put a forge-lsp.toml, which may be empty, or a .git at the root of the project.',
      })
    end
  end
end

function M.check()
  vim.health.start('forge-lsp')
  if vim.fn.has('nvim-0.11') == 0 then
    return vim.health.error('Neovim 0.11 or newer is needed')
  end
  check_program(vim.lsp.config.forge_lsp.cmd)
  if vim.lsp.is_enabled and not vim.lsp.is_enabled('forge_lsp') then -- 0.11.0 cannot tell
    vim.health.warn('The server is not enabled', { "Add vim.lsp.enable('forge_lsp') to init.lua." })
  end
  check_clients()
end

return M
