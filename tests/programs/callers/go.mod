module callers

go 1.18
