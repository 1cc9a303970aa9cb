-- Attaches the server to the files that the user's plugins read, and those of dbt projects. Neovim
-- cannot be asked for those over the protocol.

local M = {}

---The globs of those files, once the program has listed them.
---@type vim.lpeg.Pattern[]?
local globs

---The buffers that were opened before then.
---@type integer[]
local waiting = {}

---Other plugins give dbt's SQL a file type of its own.
local dbt_extensions = { sql = true, yml = true, yaml = true, csv = true }

---@param buffer integer
---@return boolean
local function is_for_dbt(buffer)
  local extension = vim.fn.fnamemodify(vim.api.nvim_buf_get_name(buffer), ':e')
  return dbt_extensions[extension] and vim.fs.root(buffer, 'dbt_project.yml') ~= nil or false
end

---@param buffer integer
local function attach_if_claimed(buffer)
  if not vim.api.nvim_buf_is_loaded(buffer) or vim.bo[buffer].buftype ~= '' then
    return
  end
  local for_dbt = is_for_dbt(buffer)
  if #globs == 0 and not for_dbt then
    return
  end
  local config = vim.deepcopy(vim.lsp.config.forge_lsp)
  local function start(root)
    local path = root and vim.fs.relpath(root, vim.api.nvim_buf_get_name(buffer))
    if path and (for_dbt or vim.iter(globs):any(function(glob) return glob:match(path) ~= nil end)) then
      config.root_dir = root
      vim.lsp.start(config, { bufnr = buffer, reuse_client = config.reuse_client })
    end
  end
  if type(config.root_dir) == 'function' then
    config.root_dir(buffer, vim.schedule_wrap(start))
  else
    start(config.root_dir or vim.fs.root(buffer, config.root_markers))
  end
end

---A program that cannot list them has none: the server and :checkhealth say why.
---@param result vim.SystemCompleted
local function learn(result)
  local decoded, listed = pcall(vim.json.decode, result.stdout)
  globs = {}
  for _, plugin in ipairs(decoded and listed.plugins or {}) do
    for _, text in ipairs(plugin.files) do
      local understood, glob = pcall(vim.glob.to_lpeg, text)
      globs[#globs + 1] = understood and glob or nil
    end
  end
  vim.iter(waiting):each(attach_if_claimed)
end

---@param buffer integer
function M.attach(buffer)
  if vim.fn.has('nvim-0.11') == 0 or vim.lsp.is_enabled and not vim.lsp.is_enabled('forge_lsp') then
    return
  end
  if globs then
    return attach_if_claimed(buffer)
  end
  local config = vim.lsp.config.forge_lsp
  if type(config.cmd) == 'table' and vim.fn.executable(config.cmd[1]) == 1 then
    table.insert(waiting, buffer)
    if #waiting == 1 then
      vim.system({ config.cmd[1], 'plugins', '--format', 'json' }, { env = config.cmd_env }, vim.schedule_wrap(learn))
    end
  end
end

return M
