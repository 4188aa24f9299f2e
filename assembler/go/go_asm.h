// `go build` writes this header from a package's constants and types. Name the folder of a real one with -I.
