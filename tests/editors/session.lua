-- Opens a faulty file, hovers over its first suspect, takes the first fix and waits until the diagnostics go.
-- What it saw goes to seen.json.
local patience = 120000

local function marked(code)
  for _, it in ipairs(vim.diagnostic.get(0)) do
    if it.source == "faultline" and it.code == code then
      local text = vim.api.nvim_buf_get_text(0, it.lnum, it.col, it.end_lnum, it.end_col, {})[1]
      return { line = it.lnum + 1, text = text }
    end
  end
end

vim.cmd.edit(vim.fn.fnameescape(arg[1]))
assert(vim.wait(patience, function() return marked("suspect") ~= nil end), "no diagnostics came")
local seen = { failure = marked("bug"), suspect = marked("suspect") }
local client = vim.lsp.get_clients({ name = "faultline" })[1]

vim.api.nvim_win_set_cursor(0, { seen.suspect.line, 0 })
local position = vim.lsp.util.make_position_params(0, client.offset_encoding)
seen.hover = client:request_sync("textDocument/hover", position, patience, 0).result.contents.value

local request = vim.lsp.util.make_range_params(0, client.offset_encoding)
request.context = { diagnostics = {} }
local fix = client:request_sync("textDocument/codeAction", request, patience, 0).result[1]
vim.lsp.util.apply_workspace_edit(fix.edit, client.offset_encoding)
seen.mended = vim.api.nvim_get_current_line()
assert(vim.wait(patience, function() return #vim.diagnostic.get(0) == 0 end), "the diagnostics stayed")
vim.fn.writefile({ vim.json.encode(seen) }, "seen.json")
