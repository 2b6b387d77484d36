autocmd BufNewFile,BufRead *.play setfiletype rollplay
