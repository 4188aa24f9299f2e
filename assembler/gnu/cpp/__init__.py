"""The C preprocessor, for .S files. It follows gcc in its mode for assembly, `-x assembler-with-cpp`."""
