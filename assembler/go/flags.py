"""The flags in textflag.h that change what is assembled."""

DUPOK = 2
NOSPLIT = 4
RODATA = 8
NEEDCTXT = 64
TLSBSS = 256
NOFRAME = 512
