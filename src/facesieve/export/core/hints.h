/* Hints to the compiler, on which no result depends. */
#ifndef FS_HINTS_H
#define FS_HINTS_H

/* In the joined source the core's own functions are static, as in SQLite's. The compiler then sees
   that there is only one model, and folds its sizes into the code. */
#ifdef FS_JOINED
#define FS_PRIVATE static
#else
#define FS_PRIVATE
#endif

/* For a function with large local arrays, which should leave the stack when it returns. */
#ifdef __GNUC__
#define FS_OWN_FRAME __attribute__((noinline))
#else
#define FS_OWN_FRAME
#endif

/* For a function that must melt into its callers, even in a build for size. */
#ifdef __GNUC__
#define FS_INLINE static inline __attribute__((always_inline))
#else
#define FS_INLINE static inline
#endif

/* For pointers whose arrays do not overlap. C++ has this only as an extension. */
#ifdef __cplusplus
#define FS_RESTRICT __restrict
#else
#define FS_RESTRICT restrict
#endif

/* How many of `count` items fill whole vectors. At -O2, GCC vectorises only a loop over those, so a
   second loop takes the rest. A build for size keeps only the second. */
#ifdef __OPTIMIZE_SIZE__
#define FS_VECTOR_PART(count, lanes) 0
#else
#define FS_VECTOR_PART(count, lanes) ((count) & -(lanes))
#endif

/* For a short inner loop, unless the build is for size. */
#if defined(__GNUC__) && __GNUC__ >= 8 && !defined(__OPTIMIZE_SIZE__)
#define FS_UNROLLED _Pragma("GCC unroll 9")
#else
#define FS_UNROLLED
#endif

/* For one that a network spends its time in, whatever the build. Arduino's are for size. */
#if defined(__GNUC__) && __GNUC__ >= 8
#define FS_ALWAYS_UNROLLED _Pragma("GCC unroll 9")
#else
#define FS_ALWAYS_UNROLLED
#endif

#endif
