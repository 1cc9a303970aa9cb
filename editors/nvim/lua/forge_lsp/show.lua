-- Shows things to the user. Names come from files, so their control characters are made visible.

local M = {}

---@param message string
function M.info(message)
  vim.notify('forge-lsp: ' .. vim.fn.strtrans(message), vim.log.levels.INFO)
end

---@param message string
function M.error(message)
  vim.notify('forge-lsp: ' .. vim.fn.strtrans(message), vim.log.levels.ERROR)
end

---@class forge_lsp.Place
---@field location lsp.Location
---@field text string

---Opens a new quickfix list that has the places in their order.
---@param client vim.lsp.Client
---@param title string
---@param places forge_lsp.Place[]
function M.quickfix(client, title, places)
  local locations, order, items = {}, {}, {}
  for i, place in ipairs(places) do
    locations[i], order[place.location] = place.location, i
  end
  for _, item in ipairs(vim.lsp.util.locations_to_items(locations, client.offset_encoding)) do
    local i = order[item.user_data]
    items[i], item.text = item, vim.fn.strtrans(places[i].text)
  end
  vim.fn.setqflist({}, ' ', { title = vim.fn.strtrans(title), items = items })
  vim.cmd('botright copen')
end

---Opens plain text in a window at the bottom, which q closes.
---@param lines string[]
---@return fun() close
function M.preview(lines)
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.tbl_map(vim.fn.strtrans, lines))
  vim.bo[buffer].modifiable, vim.bo[buffer].bufhidden = false, 'wipe'
  local height = math.min(#lines + 1, math.floor(vim.o.lines / 2))
  vim.api.nvim_open_win(buffer, true, { split = 'below', win = -1, height = height })
  local function close()
    if vim.api.nvim_buf_is_valid(buffer) then
      vim.api.nvim_buf_delete(buffer, { force = true })
    end
  end
  vim.keymap.set('n', 'q', close, { buffer = buffer, desc = 'Close the preview' })
  vim.cmd.redraw()
  return close
end

return M
