// The tables of PCDATA and FUNCDATA, with the numbers that Go 1.26 gives them. Only Go's runtime reads them.
#define PCDATA_UnsafePoint          0
#define PCDATA_StackMapIndex        1
#define PCDATA_InlTreeIndex         2
#define PCDATA_ArgLiveIndex         3
#define PCDATA_PanicBounds          4

#define FUNCDATA_ArgsPointerMaps    0
#define FUNCDATA_LocalsPointerMaps  1
#define FUNCDATA_StackObjects       2
#define FUNCDATA_InlTree            3
#define FUNCDATA_OpenCodedDeferInfo 4
#define FUNCDATA_ArgInfo            5
#define FUNCDATA_ArgLiveInfo        6
#define FUNCDATA_WrapInfo           7

#define ArgsSizeUnknown             0x80000000

// Each is one statement with no code, which n(PC) counts.
#define GO_ARGS                     NOP
#define GO_RESULTS_INITIALIZED      NOP
#define NO_LOCAL_POINTERS           NOP
