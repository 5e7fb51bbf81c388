local toolcrib = require("toolcrib")

vim.api.nvim_buf_create_user_command(0, "ToolcribSend", toolcrib.send, { desc = "Answer the end of this chat" })
vim.api.nvim_buf_create_user_command(0, "ToolcribStop", toolcrib.stop, { desc = "Stop the reply" })
vim.keymap.set("n", "<CR>", toolcrib.send, { buffer = true, desc = "Answer the end of this chat" })
vim.keymap.set("n", "<C-c>", toolcrib.stop, { buffer = true, desc = "Stop the reply" })
vim.bo.commentstring = "c: %s"
