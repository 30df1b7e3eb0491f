/* The built-in functions that the tensor cores' kernels call, so that clang makes PTX of them that ptxas takes. */
#define get_local_id(dimension) ((size_t)__nvvm_read_ptx_sreg_tid_x())
#define get_group_id(dimension) ((size_t)__nvvm_read_ptx_sreg_ctaid_x())
#define get_num_groups(dimension) ((size_t)__nvvm_read_ptx_sreg_nctaid_x())
#define barrier(fence) __syncthreads()
#define min(x, y) ((x) < (y) ? (x) : (y))
#define max(x, y) ((x) > (y) ? (x) : (y))
#define clamp(x, least, most) min(max(x, least), most)
#define clz(x) (sizeof(x) == 8 ? __builtin_clzl(x) : __builtin_clz(x))
#define fma __builtin_fmaf
#define convert_float_rte __nvvm_i2f_rn
#define convert_int_sat_rte __nvvm_f2i_rn
#define vload_half(offset, from) __builtin_load_halff(from)
#define vstore_half_rte(x, offset, to) __builtin_store_halff(x, to)
