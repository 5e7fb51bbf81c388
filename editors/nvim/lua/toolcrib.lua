-- Runs `toolcrib chat` on a buffer's file. Only toolcrib writes the reply to the file: what streams into the buffer
-- is a preview, which gives way to the file at the end.

local M = {}

local jobs = {}

local function append(buffer, text)
  local last = vim.api.nvim_buf_get_lines(buffer, -2, -1, true)[1]
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, -2, -1, true, vim.split(last .. text, "\n", { plain = true }))
  vim.bo[buffer].modifiable = false
  vim.bo[buffer].modified = false
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_set_cursor(window, { vim.api.nvim_buf_line_count(buffer), 0 })
  end
end

local function ask(question)
  local choice = vim.fn.confirm(question.text, question.always and "&Yes\n&No\n&Always" or "&Yes\n&No", 2)
  return ({ "yes", "no", "always" })[choice] or "no"
end

-- Returns a function that shows one event.
local function viewer(buffer)
  local speaking = false
  return function(event, job)
    if event.event == "text" then
      append(buffer, (speaking and "" or "\nassistant:\n") .. event.text)
      speaking = true
    elseif event.event == "reply" then
      speaking = false
    elseif event.event == "call" then
      append(buffer, "\ntool_call: " .. event.name .. " " .. event.arguments)
    elseif event.event == "result" then
      append(buffer, "\ntool_result:\n" .. event.text)
    elseif event.event == "question" then
      vim.cmd.redraw()
      vim.fn.chansend(job, ask(event) .. "\n")
    end
  end
end

local function finish(buffer, status)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_call(buffer, function()
    vim.cmd("silent edit!")
    if status == 0 then
      local short = vim.fn.search([[^u:]], "nw") > 0
      vim.api.nvim_buf_set_lines(buffer, -1, -1, true, short and { "u: " } or { "user:", "" })
    end
    vim.cmd("normal! G$")
  end)
end

function M.send()
  local buffer = vim.api.nvim_get_current_buf()
  if jobs[buffer] then
    return
  end
  vim.cmd("silent update")
  local command = vim.list_extend({ "toolcrib", "chat", "--json" }, vim.g.toolcrib_arguments or {})
  local show, unfinished, errors = viewer(buffer), "", {}
  jobs[buffer] = vim.fn.jobstart(vim.list_extend(command, { vim.api.nvim_buf_get_name(buffer) }), {
    stderr_buffered = true,
    on_stdout = function(job, lines)
      lines[1] = unfinished .. lines[1]
      unfinished = table.remove(lines)
      if not vim.api.nvim_buf_is_loaded(buffer) then
        return vim.uv.kill(vim.fn.jobpid(job), "sigint")
      end
      for _, line in ipairs(lines) do
        show(vim.json.decode(line), job)
      end
    end,
    on_stderr = function(_, lines)
      errors = lines
    end,
    on_exit = function(_, status)
      jobs[buffer] = nil
      if vim.api.nvim_buf_is_loaded(buffer) then
        finish(buffer, status)
      end
      if status ~= 0 and status ~= 130 then
        vim.notify(vim.trim(table.concat(errors, "\n")), vim.log.levels.ERROR)
      end
    end,
  })
  vim.bo[buffer].modifiable = false
end

function M.stop()
  local job = jobs[vim.api.nvim_get_current_buf()]
  if job then
    vim.uv.kill(vim.fn.jobpid(job), "sigint")
  end
end

return M
