-- Previews a deletion, and has the server carry it out once the user agrees.

local server = require('forge_lsp.server')
local show = require('forge_lsp.show')

local M = {}

---@class forge_lsp.DeletePlan
---@field name string
---@field verdict 'safe'|'blocked'|'unknown'
---@field blockers { name: string, via: string, location: lsp.Location }[]
---@field gaps { reason: string, location: lsp.Location }[]
---@field deletes string[]
---@field keeps { name: string, heldBy: string[] }[]
---@field files lsp.DocumentUri[]
---@field refusal? string why a safe plan has no command
---@field command? lsp.Command

---@param client vim.lsp.Client
---@param plan forge_lsp.DeletePlan
local function list_objections(client, plan)
  local places = {}
  for _, blocker in ipairs(plan.blockers) do
    table.insert(places, { location = blocker.location, text = ('blocks: %s (%s)'):format(blocker.name, blocker.via) })
  end
  for _, gap in ipairs(plan.gaps) do
    table.insert(places, { location = gap.location, text = 'may use it: ' .. gap.reason })
  end
  local title = ('Deleting %s %s'):format(plan.name, plan.verdict == 'blocked' and 'is blocked' or 'may not be safe')
  show.quickfix(client, title, places)
  show.info(title .. '.')
end

---@param plan forge_lsp.DeletePlan
---@return string[]
local function preview_of(plan)
  local lines = { ('Deleting %s is safe.'):format(plan.name), plan.refusal }
  local function section(heading, entries, describe)
    if #entries > 0 then
      vim.list_extend(lines, { '', heading })
    end
    for _, entry in ipairs(entries) do
      table.insert(lines, '  ' .. describe(entry))
    end
  end
  section('Deletes:', plan.deletes, tostring)
  section('Files:', plan.files, function(uri)
    return vim.fn.fnamemodify(vim.uri_to_fname(uri), ':~:.')
  end)
  section('Keeps:', plan.keeps, function(kept)
    return kept.name .. ', held by ' .. table.concat(kept.heldBy, ', ')
  end)
  return lines
end

---@param client vim.lsp.Client
---@param plan forge_lsp.DeletePlan
local function confirm(client, plan)
  local close = show.preview(preview_of(plan))
  if not plan.command then
    return
  end
  -- Cancel is first, so that a stray Enter in a picker deletes nothing.
  local prompt = ('Delete %d file%s?'):format(#plan.files, #plan.files == 1 and '' or 's')
  vim.ui.select({ 'Cancel', 'Delete' }, { prompt = prompt }, function(choice)
    close()
    if choice == 'Delete' then
      local params = { command = plan.command.command, arguments = plan.command.arguments }
      server.ask(client, 'workspace/executeCommand', params)
    end
  end)
end

---@param target forge_lsp.Target
---@param cascade boolean
function M.plan(target, cascade)
  local params = vim.tbl_extend('force', target.params, { cascade = cascade })
  ---@param plan? forge_lsp.DeletePlan
  server.ask(target.client, 'forge/deletePlan', params, function(plan)
    if not plan then
      show.info('There is no table, column, function or artifact here.')
    elseif plan.verdict == 'safe' then
      confirm(target.client, plan)
    else
      list_objections(target.client, plan)
    end
  end)
end

return M
