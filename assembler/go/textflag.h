// The flags of TEXT and GLOBL, with the values that Go 1.26 gives them.
#define NOPROF        1
#define DUPOK         2
#define NOSPLIT       4
#define RODATA        8
#define NOPTR         16
#define WRAPPER       32
#define NEEDCTXT      64
#define TLSBSS        256
#define NOFRAME       512
#define REFLECTMETHOD 1024
#define TOPFRAME      2048
#define ABIWRAPPER    4096
