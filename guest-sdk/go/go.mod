module reigner/sdk

go 1.25
