-- Lists dependents, from the call hierarchy.

local server = require('forge_lsp.server')
local show = require('forge_lsp.show')

local M = {}

---@param call lsp.CallHierarchyIncomingCall
---@param through? lsp.CallHierarchyItem what it depends on, unless that is the root
---@return forge_lsp.Place
local function place_of(call, through)
  local text = ('%s (%s)'):format(call.from.name, call.from.detail)
  return {
    location = { uri = call.from.uri, range = call.fromRanges[1] or call.from.selectionRange },
    text = through and text .. ' through ' .. through.name or text,
  }
end

---A statement has no data, and goes by its place.
---@param item lsp.CallHierarchyItem
---@return string
local function key_of(item)
  return vim.json.encode(item.data or { item.uri, item.range.start.line, item.range.start.character })
end

---Finds each dependent once, the nearest first.
---@param client vim.lsp.Client
---@param root lsp.CallHierarchyItem
---@param depth integer
---@param on_done fun(places: forge_lsp.Place[])
local function walk(client, root, depth, on_done)
  local queue, seen, places = { { item = root, depth = 0 } }, { [key_of(root)] = true }, {}
  local function visit(index)
    local node = queue[index]
    if not node or node.depth == depth and depth > 0 then
      return on_done(places)
    end
    ---@param calls? lsp.CallHierarchyIncomingCall[]
    server.ask(client, 'callHierarchy/incomingCalls', { item = node.item }, function(calls)
      for _, call in ipairs(calls or {}) do
        local key = key_of(call.from)
        if not seen[key] then
          seen[key] = true
          table.insert(places, place_of(call, node.depth > 0 and node.item or nil))
          if call.from.data then
            table.insert(queue, { item = call.from, depth = node.depth + 1 })
          end
        end
      end
      visit(index + 1)
    end)
  end
  visit(1)
end

---@param target forge_lsp.Target
---@param depth integer 0 means any
function M.list(target, depth)
  ---@param items? lsp.CallHierarchyItem[]
  server.ask(target.client, 'textDocument/prepareCallHierarchy', target.params, function(items)
    local root = items and items[1]
    if not root then
      return show.info('There is no table, column, function or artifact here.')
    end
    walk(target.client, root, depth, function(places)
      if #places == 0 then
        return show.info(('No dependent of %s is proved. :ForgeDelete lists any gaps.'):format(root.name))
      end
      show.quickfix(target.client, 'Dependents of ' .. root.name, places)
    end)
  end)
end

return M
