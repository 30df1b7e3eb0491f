<abi-corpus version='2.1'>
  <elf-function-symbols>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_getHandleSize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_getHandleSize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixTranspose_ixX_oxX_getHandleSize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixTranspose_ixX_oxX_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixTranspose_ixX_oxX_init_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_getHandleSize' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='MMALIB_sizeof' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cblas_dgemm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='cblas_sgemm' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='dgemm_' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='sgemm_' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_add_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_available_isas' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_build_log' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_create' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_kernel_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_pack_weights' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_packed_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_prepare' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_release' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_run' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_cl_workspace_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_conv2d_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_convert_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_enums' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_estimate' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_interleave_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_kernel_name' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_lookup_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_matmul_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_mmalib_3d_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_mmalib_3d_init_checkParams' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_mmalib_3d_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_mmalib_error' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_mmalib_five_perfEst' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_mul_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_multiplier_for' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_pack_weights' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_packed_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_pool2d_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_qadd_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_qmul_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_reduce_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_requantize_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_run' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_run_parallel' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_run_slice' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_softmax_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_transpose1xw_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_transpose_init' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_version' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
    <elf-symbol name='tw_workspace_size' type='func-type' binding='global-binding' visibility='default-visibility' is-defined='yes'/>
  </elf-function-symbols>
  <abi-instr address-size='64' path='enums.c' language='LANG_C11'>
    <enum-decl name='MMALIB_FUNCTION_STYLE' naming-typedef-id='66051757' id='02f32f53'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='MMALIB_FUNCTION_NATC' value='0'/>
      <enumerator name='MMALIB_FUNCTION_OPTIMIZED' value='1'/>
    </enum-decl>
    <enum-decl name='MMALIB_activation_type_e' naming-typedef-id='0ba4f67a' id='d74cc66e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='MMALIB_NONE' value='0'/>
      <enumerator name='MMALIB_RELU' value='1'/>
      <enumerator name='MMALIB_SATURATION' value='2'/>
      <enumerator name='MMALIB_ROUNDING' value='3'/>
      <enumerator name='MMALIB_PSAT' value='4'/>
    </enum-decl>
    <enum-decl name='MMALIB_data_type_e' naming-typedef-id='52d5a922' id='395cc20e'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='MMALIB_INT8' value='0'/>
      <enumerator name='MMALIB_INT16' value='1'/>
      <enumerator name='MMALIB_INT32' value='2'/>
      <enumerator name='MMALIB_INT64' value='3'/>
      <enumerator name='MMALIB_INT128' value='4'/>
      <enumerator name='MMALIB_UINT8' value='5'/>
      <enumerator name='MMALIB_UINT16' value='6'/>
      <enumerator name='MMALIB_UINT24' value='7'/>
      <enumerator name='MMALIB_UINT32' value='8'/>
      <enumerator name='MMALIB_UINT64' value='9'/>
      <enumerator name='MMALIB_UINT128' value='10'/>
      <enumerator name='MMALIB_FLOAT16' value='11'/>
      <enumerator name='MMALIB_FLOAT32' value='12'/>
      <enumerator name='MMALIB_FLOAT64' value='13'/>
    </enum-decl>
    <enum-decl name='tw_flag' id='81cd4ab4'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TW_TRANSPOSE_A' value='1'/>
      <enumerator name='TW_TRANSPOSE_B' value='2'/>
      <enumerator name='TW_PACKED_B' value='4'/>
      <enumerator name='TW_ALPHA' value='8'/>
      <enumerator name='TW_BETA' value='16'/>
      <enumerator name='TW_MIN' value='32'/>
      <enumerator name='TW_MAX' value='64'/>
      <enumerator name='TW_SCALE' value='128'/>
      <enumerator name='TW_WRAP' value='256'/>
      <enumerator name='TW_GENERAL' value='512'/>
      <enumerator name='TW_FLUSH' value='1024'/>
      <enumerator name='TW_SUBTRACT' value='2048'/>
      <enumerator name='TW_SAME' value='4096'/>
      <enumerator name='TW_AVERAGE' value='8192'/>
      <enumerator name='TW_DEPTHWISE' value='16384'/>
    </enum-decl>
    <enum-decl name='tw_isa_bit' id='5bdd6fe1'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TW_ISA_SCALAR' value='1'/>
      <enumerator name='TW_ISA_AVX2' value='2'/>
      <enumerator name='TW_ISA_AVX512' value='4'/>
      <enumerator name='TW_ISA_NEON' value='8'/>
      <enumerator name='TW_ISA_AVXVNNI' value='16'/>
      <enumerator name='TW_ISA_AVX512VNNI' value='32'/>
      <enumerator name='TW_ISA_NEONDOT' value='64'/>
      <enumerator name='TW_ISA_NEONI8MM' value='128'/>
      <enumerator name='TW_ISA_C7X' value='256'/>
      <enumerator name='TW_ISA_ARMDSP' value='512'/>
      <enumerator name='TW_ISA_MVE' value='1024'/>
      <enumerator name='TW_ISA_WASM' value='2048'/>
      <enumerator name='TW_ISA_RVV' value='4096'/>
      <enumerator name='TW_ISA_AVX512BF16' value='8192'/>
      <enumerator name='TW_ISA_NEONBF16' value='16384'/>
    </enum-decl>
    <enum-decl name='tw_rounding' id='d6571026'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TW_ROUND_DEFAULT' value='0'/>
      <enumerator name='TW_ROUND_TRUNC' value='1'/>
      <enumerator name='TW_ROUND_FLOOR' value='2'/>
      <enumerator name='TW_ROUND_SHIFT' value='3'/>
      <enumerator name='TW_ROUND_DIV255' value='4'/>
      <enumerator name='TW_ROUND_FP32' value='5'/>
      <enumerator name='TW_ROUND_STEPWISE' value='6'/>
      <enumerator name='TW_ROUND_DOUBLE' value='7'/>
      <enumerator name='TW_ROUND_DOUBLE_UP' value='8'/>
      <enumerator name='TW_ROUND_SINGLE' value='9'/>
      <enumerator name='TW_ROUND_AWAY' value='10'/>
      <enumerator name='TW_ROUND_EVEN' value='11'/>
    </enum-decl>
    <enum-decl name='tw_type' id='8baede6a'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TW_NONE' value='0'/>
      <enumerator name='TW_U8' value='1'/>
      <enumerator name='TW_S8' value='2'/>
      <enumerator name='TW_U16' value='3'/>
      <enumerator name='TW_S16' value='4'/>
      <enumerator name='TW_U32' value='5'/>
      <enumerator name='TW_S32' value='6'/>
      <enumerator name='TW_F16' value='7'/>
      <enumerator name='TW_F32' value='8'/>
      <enumerator name='TW_F64' value='9'/>
      <enumerator name='TW_BF16' value='10'/>
    </enum-decl>
    <typedef-decl name='MMALIB_FUNCTION_STYLE' type-id='02f32f53' id='66051757'/>
    <typedef-decl name='MMALIB_activation_type_e' type-id='d74cc66e' id='0ba4f67a'/>
    <typedef-decl name='MMALIB_data_type_e' type-id='395cc20e' id='52d5a922'/>
    <typedef-decl name='tw_rounding' type-id='d6571026' id='14eca6a2'/>
    <typedef-decl name='tw_type' type-id='8baede6a' id='690f9ba6'/>
    <function-decl name='tw_enums' mangled-name='tw_enums' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_enums'>
      <parameter type-id='690f9ba6'/>
      <parameter type-id='14eca6a2'/>
      <parameter type-id='5bdd6fe1'/>
      <parameter type-id='81cd4ab4'/>
      <parameter type-id='52d5a922'/>
      <parameter type-id='0ba4f67a'/>
      <parameter type-id='66051757'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
  <abi-instr address-size='64' path='tilewright.c' language='LANG_C11'>
    <type-decl name='bool' size-in-bits='8' id='c894953d'/>
    <type-decl name='char' size-in-bits='8' id='a84c031d'/>
    <array-type-def dimensions='1' type-id='a84c031d' size-in-bits='4064' id='040ffb78'>
      <subrange length='508' type-id='f0981eeb' id='29bc7ef0'/>
    </array-type-def>
    <type-decl name='double' size-in-bits='64' id='a0eb0f08'/>
    <enum-decl name='MMALIB_STATUS' naming-typedef-id='8237215f' id='0d2a9533'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='MMALIB_SUCCESS' value='0'/>
      <enumerator name='MMALIB_ERR_FAILURE' value='1'/>
      <enumerator name='MMALIB_ERR_INVALID_VALUE' value='2'/>
      <enumerator name='MMALIB_ERR_INVALID_TYPE' value='3'/>
      <enumerator name='MMALIB_ERR_INVALID_DIMENSION' value='4'/>
      <enumerator name='MMALIB_ERR_NULL_POINTER' value='5'/>
      <enumerator name='MMALIB_ERR_NOT_IMPLEMENTED' value='6'/>
      <enumerator name='MMALIB_ERR_NOT_EQUAL_WIDTH_STRIDE' value='7'/>
      <enumerator name='MMALIB_ERR_NOT_ALIGNED_PTRS_STRIDES' value='8'/>
      <enumerator name='MMALIB_ERR_NOT_ALIGNED_WIDTHS' value='9'/>
      <enumerator name='MMALIB_ERR_BUFFER_TOO_SMALL' value='10'/>
      <enumerator name='MMALIB_ERR_INVALID_ACTIVATION' value='11'/>
      <enumerator name='MMALIB_ERR_INVALID_SHIFT' value='12'/>
      <enumerator name='MMALIB_ERROR_MAX' value='13'/>
      <enumerator name='MMALIB_STATUS_NOT_SET' value='999'/>
      <enumerator name='TW_MMALIB_MULTIPLY_BASE' value='10000'/>
      <enumerator name='TW_MMALIB_ACCUMULATE_BASE' value='11000'/>
      <enumerator name='TW_MMALIB_TRANSPOSE_BASE' value='12000'/>
      <enumerator name='TW_MMALIB_POINTWISE_BASE' value='13000'/>
      <enumerator name='TW_MMALIB_BIAS_BASE' value='14000'/>
      <enumerator name='MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_INPUT_TYPE' value='10000'/>
      <enumerator name='MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_OUTPUT_TYPE' value='10001'/>
      <enumerator name='MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_TYPE_COMBINATION' value='10002'/>
      <enumerator name='MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_ACCUMULATE_UNSUPPORTED_INPUT_TYPE' value='11000'/>
      <enumerator name='MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_ACCUMULATE_UNSUPPORTED_OUTPUT_TYPE' value='11001'/>
      <enumerator name='MMALIB_ERR_MATRIX_MATRIX_MULTIPLY_ACCUMULATE_UNSUPPORTED_TYPE_COMBINATION' value='11002'/>
      <enumerator name='MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_INPUT_TYPE' value='12000'/>
      <enumerator name='MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_OUTPUT_TYPE' value='12001'/>
      <enumerator name='MMALIB_ERR_MATRIX_TRANSPOSE_UNSUPPORTED_TYPE_COMBINATION' value='12002'/>
      <enumerator name='MMALIB_ERR_POINTWISE_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_INPUT_TYPE' value='13000'/>
      <enumerator name='MMALIB_ERR_POINTWISE_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_OUTPUT_TYPE' value='13001'/>
      <enumerator name='MMALIB_ERR_POINTWISE_MATRIX_MATRIX_MULTIPLY_UNSUPPORTED_TYPE_COMBINATION' value='13002'/>
    </enum-decl>
    <enum-decl name='tw_status' id='5baaae14'>
      <underlying-type type-id='9cac1fee'/>
      <enumerator name='TW_OK' value='0'/>
      <enumerator name='TW_INVALID' value='1'/>
      <enumerator name='TW_UNSUPPORTED' value='2'/>
      <enumerator name='TW_TOO_SMALL' value='3'/>
      <enumerator name='TW_OVERLAP' value='4'/>
      <enumerator name='TW_MISMATCH' value='5'/>
      <enumerator name='TW_DEVICE' value='6'/>
    </enum-decl>
    <type-decl name='float' size-in-bits='32' id='a6c45d85'/>
    <type-decl name='int' size-in-bits='32' id='95e97e5e'/>
    <type-decl name='long int' size-in-bits='64' id='95e97e5f'/>
    <array-type-def dimensions='1' type-id='fc84bffe' size-in-bits='384' id='44daa1b3'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <type-decl name='signed char' size-in-bits='8' id='28577a57'/>
    <array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='128' id='355ea90d'>
      <subrange length='2' type-id='f0981eeb' id='52efc4ef'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='256' id='314f9837'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b59d7dce' size-in-bits='384' id='75548071'>
      <subrange length='6' type-id='f0981eeb' id='52fa524b'/>
    </array-type-def>
    <class-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_InitArgs' size-in-bits='16' is-struct='yes' naming-typedef-id='284b2593' visibility='default' id='4ed4cf1c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='funcStyle' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='shift' type-id='ee31ee44' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs' size-in-bits='160' is-struct='yes' naming-typedef-id='03c8f1ee' visibility='default' id='f6b80b65'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='funcStyle' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='activationType' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='pSatMax' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pSatMin' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='bTranspose' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='104'>
        <var-decl name='biasOrder' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='112'>
        <var-decl name='scaleAndShiftFlag' type-id='c894953d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='120'>
        <var-decl name='scaleShiftOrder' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='interleavedFlag' type-id='ee31ee44' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs' size-in-bits='96' is-struct='yes' naming-typedef-id='166af935' visibility='default' id='e163a89a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='funcStyle' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='shift' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='16'>
        <var-decl name='bTranspose' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='24'>
        <var-decl name='activationType' type-id='b96825af' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='pSatMin' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='pSatMax' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs' size-in-bits='8' is-struct='yes' naming-typedef-id='2f053797' visibility='default' id='6427d50a'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='funcStyle' type-id='ee31ee44' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_InitArgs' size-in-bits='16' is-struct='yes' naming-typedef-id='c148669d' visibility='default' id='44685f94'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='funcStyle' type-id='ee31ee44' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8'>
        <var-decl name='shift' type-id='ee31ee44' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='MMALIB_bufParams2D_t' size-in-bits='128' is-struct='yes' naming-typedef-id='c45921dd' visibility='default' id='1f5c700c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data_type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dim_x' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dim_y' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='stride_y' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='MMALIB_bufParams3D_t' size-in-bits='192' is-struct='yes' naming-typedef-id='dfb638d4' visibility='default' id='90a5b395'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='data_type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='dim_x' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='dim_y' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='96'>
        <var-decl name='stride_y' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='dim_z' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='stride_z' type-id='3ff5601b' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_add_desc' size-in-bits='2432' is-struct='yes' visibility='default' id='802ae6a0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='c' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_cl_buffer' size-in-bits='128' is-struct='yes' visibility='default' id='ca2720c9'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='memory' type-id='977296f5' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='offset' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_cl_desc' size-in-bits='448' is-struct='yes' visibility='default' id='6f13f92e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='context' type-id='99772d97' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='device' type-id='dc0b631e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='cache_folder' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='schedule' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='max_work_group_size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='max_local_bytes' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_cl_operands' size-in-bits='2176' is-struct='yes' visibility='default' id='4aa60f6d'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='a' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='b' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='c' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='bias' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='out' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='640'>
        <var-decl name='multipliers' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='768'>
        <var-decl name='shifts' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='scales' type-id='72975cdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1024'>
        <var-decl name='reserved' type-id='29c28a9d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2048'>
        <var-decl name='workspace' type-id='72975cdc' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_conv2d_desc' size-in-bits='9856' is-struct='yes' visibility='default' id='f663dcf7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='b' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='c' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='bias' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4544'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5632'>
        <var-decl name='stride' type-id='355ea90d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5760'>
        <var-decl name='dilation' type-id='355ea90d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5888'>
        <var-decl name='padding' type-id='314f9837' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6144'>
        <var-decl name='groups' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6208'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6272'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6336'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6400'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6464'>
        <var-decl name='rounding' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6496'>
        <var-decl name='multiplier' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6528'>
        <var-decl name='shift' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6592'>
        <var-decl name='multipliers' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='7680'>
        <var-decl name='shifts' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8768'>
        <var-decl name='scales' type-id='a4fde32f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_convert_desc' size-in-bits='3520' is-struct='yes' visibility='default' id='482dd9dc'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='rounding' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='row_scales' type-id='a4fde32f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_cycles' size-in-bits='512' is-struct='yes' visibility='default' id='301c9872'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='ideal' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='arch' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='est' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='megahertz' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='reserved' type-id='85c64d26' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_error' size-in-bits='4096' is-struct='yes' visibility='default' id='be36e085'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='status' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='text' type-id='040ffb78' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_interleave_desc' size-in-bits='2432' is-struct='yes' visibility='default' id='d2b816b8'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='rows' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_lookup_desc' size-in-bits='4416' is-struct='yes' visibility='default' id='64641979'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='table' type-id='62946659' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_matmul_desc' size-in-bits='10368' is-struct='yes' visibility='default' id='54a908b7'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='b' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='c' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='bias' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4544'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5632'>
        <var-decl name='alpha' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5696'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5760'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5824'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5888'>
        <var-decl name='rounding' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5920'>
        <var-decl name='multiplier' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='5952'>
        <var-decl name='shift' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='6016'>
        <var-decl name='multipliers' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='7104'>
        <var-decl name='shifts' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='8192'>
        <var-decl name='scales' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='9280'>
        <var-decl name='row_scales' type-id='a4fde32f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_mul_desc' size-in-bits='3584' is-struct='yes' visibility='default' id='211e5687'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='b' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='rounding' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3488'>
        <var-decl name='shift' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3520'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_operands' size-in-bits='1024' is-struct='yes' visibility='default' id='56538a23'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='a' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='b' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='c' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='bias' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='256'>
        <var-decl name='out' type-id='eaa32e2f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='320'>
        <var-decl name='multipliers' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='384'>
        <var-decl name='shifts' type-id='1f526493' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='scales' type-id='bc47ccdc' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='512'>
        <var-decl name='row_scales' type-id='361f7a7d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='576'>
        <var-decl name='reserved' type-id='20a74104' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_plan' size-in-bits='32768' is-struct='yes' visibility='default' id='fd0f070e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='opaque' type-id='ac5ab595' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_pool2d_desc' size-in-bits='3136' is-struct='yes' visibility='default' id='1250964b'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='window' type-id='355ea90d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='stride' type-id='355ea90d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='dilation' type-id='355ea90d' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2752'>
        <var-decl name='padding' type-id='314f9837' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3008'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3072'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_qadd_desc' size-in-bits='3584' is-struct='yes' visibility='default' id='5b79b505'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='b' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3520'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_qmul_desc' size-in-bits='3712' is-struct='yes' visibility='default' id='48b7f15e'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='b' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3456'>
        <var-decl name='rounding' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3520'>
        <var-decl name='scale' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3584'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3648'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_reduce_desc' size-in-bits='2368' is-struct='yes' visibility='default' id='52141405'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_requantize_desc' size-in-bits='5888' is-struct='yes' visibility='default' id='37393f21'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='min' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2432'>
        <var-decl name='max' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2496'>
        <var-decl name='rounding' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2528'>
        <var-decl name='multiplier' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2560'>
        <var-decl name='shift' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2624'>
        <var-decl name='multipliers' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='3712'>
        <var-decl name='shifts' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='4800'>
        <var-decl name='scales' type-id='a4fde32f' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_softmax_desc' size-in-bits='2432' is-struct='yes' visibility='default' id='2e48fe07'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='beta' type-id='a0eb0f08' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_tensor' size-in-bits='1088' is-struct='yes' visibility='default' id='33ddc0d0'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='type' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='32'>
        <var-decl name='rank' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='shape' type-id='75548071' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='448'>
        <var-decl name='stride' type-id='44daa1b3' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='832'>
        <var-decl name='scale' type-id='a6c45d85' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='864'>
        <var-decl name='zero_point' type-id='3ff5601b' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='896'>
        <var-decl name='frac_bits' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='928'>
        <var-decl name='reserved' type-id='736fb5aa' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_transpose1xw_desc' size-in-bits='2432' is-struct='yes' visibility='default' id='06230fb6'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='2368'>
        <var-decl name='w' type-id='b59d7dce' visibility='default'/>
      </data-member>
    </class-decl>
    <class-decl name='tw_transpose_desc' size-in-bits='2368' is-struct='yes' visibility='default' id='b573118c'>
      <data-member access='public' layout-offset-in-bits='0'>
        <var-decl name='size' type-id='b59d7dce' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='64'>
        <var-decl name='kernel' type-id='80f4b756' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='128'>
        <var-decl name='isas' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='160'>
        <var-decl name='flags' type-id='8f92235e' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='192'>
        <var-decl name='a' type-id='a4fde32f' visibility='default'/>
      </data-member>
      <data-member access='public' layout-offset-in-bits='1280'>
        <var-decl name='out' type-id='a4fde32f' visibility='default'/>
      </data-member>
    </class-decl>
    <array-type-def dimensions='1' type-id='72975cdc' size-in-bits='1024' id='29c28a9d'>
      <subrange length='8' type-id='f0981eeb' id='56e0c0b1'/>
    </array-type-def>
    <typedef-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_InitArgs' type-id='4ed4cf1c' id='284b2593'/>
    <typedef-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_InitArgs' type-id='f6b80b65' id='03c8f1ee'/>
    <typedef-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_InitArgs' type-id='e163a89a' id='166af935'/>
    <typedef-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_InitArgs' type-id='6427d50a' id='2f053797'/>
    <typedef-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_InitArgs' type-id='44685f94' id='c148669d'/>
    <typedef-decl name='MMALIB_STATUS' type-id='0d2a9533' id='8237215f'/>
    <typedef-decl name='MMALIB_bufParams2D_t' type-id='1f5c700c' id='c45921dd'/>
    <typedef-decl name='MMALIB_bufParams3D_t' type-id='90a5b395' id='dfb638d4'/>
    <typedef-decl name='MMALIB_kernelHandle' type-id='eaa32e2f' id='812c451e'/>
    <typedef-decl name='__int32_t' type-id='95e97e5e' id='33f57a65'/>
    <typedef-decl name='__int8_t' type-id='28577a57' id='2171a512'/>
    <typedef-decl name='__uint32_t' type-id='f0981eec' id='62f1140c'/>
    <typedef-decl name='__uint64_t' type-id='f0981eeb' id='8910171f'/>
    <typedef-decl name='__uint8_t' type-id='002ac4a6' id='c51d6389'/>
    <typedef-decl name='cl_command_queue' type-id='ffab62bb' id='a3400861'/>
    <typedef-decl name='cl_context' type-id='1dc21a5d' id='99772d97'/>
    <typedef-decl name='cl_device_id' type-id='a6672b32' id='dc0b631e'/>
    <typedef-decl name='cl_event' type-id='0bbf1554' id='7ea611ec'/>
    <typedef-decl name='cl_mem' type-id='4878dc77' id='977296f5'/>
    <typedef-decl name='cl_uint' type-id='8f92235e' id='9b16d75c'/>
    <typedef-decl name='flat' type-id='638acd85' id='68995353'/>
    <typedef-decl name='int32_t' type-id='33f57a65' id='3ff5601b'/>
    <typedef-decl name='int8_t' type-id='2171a512' id='ee31ee44'/>
    <typedef-decl name='ptrdiff_t' type-id='95e97e5f' id='fc84bffe'/>
    <typedef-decl name='size_t' type-id='f0981eeb' id='b59d7dce'/>
    <typedef-decl name='stacked' type-id='9435960a' id='a01f4125'/>
    <typedef-decl name='tw_add_desc' type-id='802ae6a0' id='0ec3c94f'/>
    <typedef-decl name='tw_cl_buffer' type-id='ca2720c9' id='72975cdc'/>
    <typedef-decl name='tw_cl_desc' type-id='6f13f92e' id='a7748e93'/>
    <typedef-decl name='tw_cl_operands' type-id='4aa60f6d' id='60c58b94'/>
    <typedef-decl name='tw_conv2d_desc' type-id='f663dcf7' id='ac1690f2'/>
    <typedef-decl name='tw_convert_desc' type-id='482dd9dc' id='d1e7027f'/>
    <typedef-decl name='tw_cycles' type-id='301c9872' id='149f1e71'/>
    <typedef-decl name='tw_error' type-id='be36e085' id='78a73f40'/>
    <typedef-decl name='tw_interleave_desc' type-id='d2b816b8' id='cba62305'/>
    <typedef-decl name='tw_lookup_desc' type-id='64641979' id='4009cc50'/>
    <typedef-decl name='tw_matmul_desc' type-id='54a908b7' id='651a329a'/>
    <typedef-decl name='tw_mul_desc' type-id='211e5687' id='e8302078'/>
    <typedef-decl name='tw_operands' type-id='56538a23' id='4f514c48'/>
    <typedef-decl name='tw_plan' type-id='fd0f070e' id='439f7a1d'/>
    <typedef-decl name='tw_pool2d_desc' type-id='1250964b' id='0344fbba'/>
    <typedef-decl name='tw_qadd_desc' type-id='5b79b505' id='6f7c6d3c'/>
    <typedef-decl name='tw_qmul_desc' type-id='48b7f15e' id='867761db'/>
    <typedef-decl name='tw_reduce_desc' type-id='52141405' id='85c18b34'/>
    <typedef-decl name='tw_requantize_desc' type-id='37393f21' id='4b51950c'/>
    <typedef-decl name='tw_softmax_desc' type-id='2e48fe07' id='f239926c'/>
    <typedef-decl name='tw_status' type-id='5baaae14' id='d391e978'/>
    <typedef-decl name='tw_tensor' type-id='33ddc0d0' id='a4fde32f'/>
    <typedef-decl name='tw_transpose1xw_desc' type-id='06230fb6' id='4297aa7b'/>
    <typedef-decl name='tw_transpose_desc' type-id='b573118c' id='9278cc8f'/>
    <typedef-decl name='uint32_t' type-id='62f1140c' id='8f92235e'/>
    <typedef-decl name='uint64_t' type-id='8910171f' id='9c313c2d'/>
    <typedef-decl name='uint8_t' type-id='c51d6389' id='b96825af'/>
    <array-type-def dimensions='1' type-id='8f92235e' size-in-bits='160' id='736fb5aa'>
      <subrange length='5' type-id='f0981eeb' id='53010e10'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='9c313c2d' size-in-bits='256' id='85c64d26'>
      <subrange length='4' type-id='f0981eeb' id='16fe7105'/>
    </array-type-def>
    <array-type-def dimensions='1' type-id='b96825af' size-in-bits='2048' id='62946659'>
      <subrange length='256' type-id='f0981eeb' id='36e5b9fa'/>
    </array-type-def>
    <union-decl name='__anonymous_union__' size-in-bits='32768' is-anonymous='yes' visibility='default' id='ac5ab595'>
      <data-member access='public'>
        <var-decl name='bytes' type-id='0622cd17' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='align_integer' type-id='9c313c2d' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='align_real' type-id='a0eb0f08' visibility='default'/>
      </data-member>
      <data-member access='public'>
        <var-decl name='align_pointer' type-id='eaa32e2f' visibility='default'/>
      </data-member>
    </union-decl>
    <type-decl name='unnamed-enum-underlying-type-32' is-anonymous='yes' size-in-bits='32' alignment-in-bits='32' id='9cac1fee'/>
    <type-decl name='unsigned char' size-in-bits='8' id='002ac4a6'/>
    <array-type-def dimensions='1' type-id='002ac4a6' size-in-bits='32768' id='0622cd17'>
      <subrange length='4096' type-id='f0981eeb' id='bc1b5ddc'/>
    </array-type-def>
    <type-decl name='unsigned int' size-in-bits='32' id='f0981eec'/>
    <type-decl name='unsigned long int' size-in-bits='64' id='f0981eeb'/>
    <array-type-def dimensions='1' type-id='eaa32e2f' size-in-bits='448' id='20a74104'>
      <subrange length='7' type-id='f0981eeb' id='16fc326e'/>
    </array-type-def>
    <pointer-type-def type-id='d42c2e2b' size-in-bits='64' id='ffab62bb'/>
    <pointer-type-def type-id='69ce525d' size-in-bits='64' id='1dc21a5d'/>
    <pointer-type-def type-id='21769944' size-in-bits='64' id='a6672b32'/>
    <pointer-type-def type-id='aafbd1ee' size-in-bits='64' id='0bbf1554'/>
    <pointer-type-def type-id='15abe9ef' size-in-bits='64' id='4878dc77'/>
    <pointer-type-def type-id='a84c031d' size-in-bits='64' id='26a90f95'/>
    <pointer-type-def type-id='7ea611ec' size-in-bits='64' id='ecc6a9f5'/>
    <qualified-type-def type-id='284b2593' const='yes' id='ae5275a3'/>
    <pointer-type-def type-id='ae5275a3' size-in-bits='64' id='f4cf06ab'/>
    <qualified-type-def type-id='03c8f1ee' const='yes' id='7a488c1e'/>
    <pointer-type-def type-id='7a488c1e' size-in-bits='64' id='b434b5dc'/>
    <qualified-type-def type-id='166af935' const='yes' id='202696c5'/>
    <pointer-type-def type-id='202696c5' size-in-bits='64' id='8bbf9a3d'/>
    <qualified-type-def type-id='2f053797' const='yes' id='a6b87ce7'/>
    <pointer-type-def type-id='a6b87ce7' size-in-bits='64' id='416c76b7'/>
    <qualified-type-def type-id='c148669d' const='yes' id='d6d03d0d'/>
    <pointer-type-def type-id='d6d03d0d' size-in-bits='64' id='50d04465'/>
    <qualified-type-def type-id='c45921dd' const='yes' id='e9adc3ad'/>
    <pointer-type-def type-id='e9adc3ad' size-in-bits='64' id='638acd85'/>
    <qualified-type-def type-id='dfb638d4' const='yes' id='78648024'/>
    <pointer-type-def type-id='78648024' size-in-bits='64' id='9435960a'/>
    <qualified-type-def type-id='a84c031d' const='yes' id='9b45d938'/>
    <pointer-type-def type-id='9b45d938' size-in-bits='64' id='80f4b756'/>
    <qualified-type-def type-id='7ea611ec' const='yes' id='8f254e5c'/>
    <pointer-type-def type-id='8f254e5c' size-in-bits='64' id='cdba83c2'/>
    <qualified-type-def type-id='a0eb0f08' const='yes' id='c80c3491'/>
    <pointer-type-def type-id='c80c3491' size-in-bits='64' id='a6370261'/>
    <qualified-type-def type-id='a6c45d85' const='yes' id='73f3791e'/>
    <pointer-type-def type-id='73f3791e' size-in-bits='64' id='bc47ccdc'/>
    <qualified-type-def type-id='95e97e5e' const='yes' id='2448a865'/>
    <pointer-type-def type-id='2448a865' size-in-bits='64' id='6d60f45d'/>
    <qualified-type-def type-id='3ff5601b' const='yes' id='922df12b'/>
    <pointer-type-def type-id='922df12b' size-in-bits='64' id='1f526493'/>
    <qualified-type-def type-id='0ec3c94f' const='yes' id='ef1e4adf'/>
    <pointer-type-def type-id='ef1e4adf' size-in-bits='64' id='61afffaf'/>
    <qualified-type-def type-id='a7748e93' const='yes' id='fc0f2983'/>
    <pointer-type-def type-id='fc0f2983' size-in-bits='64' id='74de950b'/>
    <qualified-type-def type-id='60c58b94' const='yes' id='1e1b5b44'/>
    <pointer-type-def type-id='1e1b5b44' size-in-bits='64' id='d310ee2a'/>
    <qualified-type-def type-id='ac1690f2' const='yes' id='8e637d22'/>
    <pointer-type-def type-id='8e637d22' size-in-bits='64' id='2e9dd398'/>
    <qualified-type-def type-id='d1e7027f' const='yes' id='1a496baf'/>
    <pointer-type-def type-id='1a496baf' size-in-bits='64' id='e694425f'/>
    <qualified-type-def type-id='cba62305' const='yes' id='7dbe13d5'/>
    <pointer-type-def type-id='7dbe13d5' size-in-bits='64' id='f1397a6d'/>
    <qualified-type-def type-id='4009cc50' const='yes' id='23293400'/>
    <pointer-type-def type-id='23293400' size-in-bits='64' id='83dd1e1e'/>
    <qualified-type-def type-id='651a329a' const='yes' id='999e738a'/>
    <pointer-type-def type-id='999e738a' size-in-bits='64' id='747004e0'/>
    <qualified-type-def type-id='e8302078' const='yes' id='caf98828'/>
    <pointer-type-def type-id='caf98828' size-in-bits='64' id='88d11b26'/>
    <qualified-type-def type-id='4f514c48' const='yes' id='5fdc95f8'/>
    <pointer-type-def type-id='5fdc95f8' size-in-bits='64' id='ba3fd996'/>
    <qualified-type-def type-id='439f7a1d' const='yes' id='91cadb4d'/>
    <pointer-type-def type-id='91cadb4d' size-in-bits='64' id='e9576325'/>
    <qualified-type-def type-id='0344fbba' const='yes' id='87c0db2a'/>
    <pointer-type-def type-id='87c0db2a' size-in-bits='64' id='b498c100'/>
    <qualified-type-def type-id='6f7c6d3c' const='yes' id='0b0bee8c'/>
    <pointer-type-def type-id='0b0bee8c' size-in-bits='64' id='09c8af52'/>
    <qualified-type-def type-id='867761db' const='yes' id='800a180b'/>
    <pointer-type-def type-id='800a180b' size-in-bits='64' id='b0e3fbf3'/>
    <qualified-type-def type-id='85c18b34' const='yes' id='e3167364'/>
    <pointer-type-def type-id='e3167364' size-in-bits='64' id='ca5783ca'/>
    <qualified-type-def type-id='4b51950c' const='yes' id='89d23a1c'/>
    <pointer-type-def type-id='89d23a1c' size-in-bits='64' id='2bf1a302'/>
    <qualified-type-def type-id='f239926c' const='yes' id='d3ded19c'/>
    <pointer-type-def type-id='d3ded19c' size-in-bits='64' id='3dc42182'/>
    <qualified-type-def type-id='4297aa7b' const='yes' id='f212feeb'/>
    <pointer-type-def type-id='f212feeb' size-in-bits='64' id='d4e709d3'/>
    <qualified-type-def type-id='9278cc8f' const='yes' id='4dbfb47f'/>
    <pointer-type-def type-id='4dbfb47f' size-in-bits='64' id='b9c8e1cf'/>
    <pointer-type-def type-id='a0eb0f08' size-in-bits='64' id='7408d286'/>
    <pointer-type-def type-id='a6c45d85' size-in-bits='64' id='361f7a7d'/>
    <pointer-type-def type-id='3ff5601b' size-in-bits='64' id='4aafb922'/>
    <pointer-type-def type-id='149f1e71' size-in-bits='64' id='ef17a580'/>
    <pointer-type-def type-id='78a73f40' size-in-bits='64' id='6ebd4dd5'/>
    <pointer-type-def type-id='439f7a1d' size-in-bits='64' id='df03dc84'/>
    <pointer-type-def type-id='9c313c2d' size-in-bits='64' id='5d6479ae'/>
    <pointer-type-def type-id='48b5725f' size-in-bits='64' id='eaa32e2f'/>
    <class-decl name='_cl_command_queue' is-struct='yes' visibility='default' is-declaration-only='yes' id='d42c2e2b'/>
    <class-decl name='_cl_context' is-struct='yes' visibility='default' is-declaration-only='yes' id='69ce525d'/>
    <class-decl name='_cl_device_id' is-struct='yes' visibility='default' is-declaration-only='yes' id='21769944'/>
    <class-decl name='_cl_event' is-struct='yes' visibility='default' is-declaration-only='yes' id='aafbd1ee'/>
    <class-decl name='_cl_mem' is-struct='yes' visibility='default' is-declaration-only='yes' id='15abe9ef'/>
    <type-decl name='void' id='48b5725f'/>
    <function-decl name='tw_requantize_init' mangled-name='tw_requantize_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_requantize_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='2bf1a302'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_transpose_init' mangled-name='tw_transpose_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_transpose_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='b9c8e1cf'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_interleave_init' mangled-name='tw_interleave_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_interleave_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='f1397a6d'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_transpose1xw_init' mangled-name='tw_transpose1xw_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_transpose1xw_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='d4e709d3'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_add_init' mangled-name='tw_add_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_add_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='61afffaf'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_mul_init' mangled-name='tw_mul_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_mul_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='88d11b26'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_qmul_init' mangled-name='tw_qmul_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_qmul_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='b0e3fbf3'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_qadd_init' mangled-name='tw_qadd_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_qadd_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='09c8af52'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_convert_init' mangled-name='tw_convert_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_convert_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='e694425f'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_lookup_init' mangled-name='tw_lookup_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_lookup_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='83dd1e1e'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_conv2d_init' mangled-name='tw_conv2d_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_conv2d_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='2e9dd398'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_pool2d_init' mangled-name='tw_pool2d_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_pool2d_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='b498c100'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_reduce_init' mangled-name='tw_reduce_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_reduce_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='ca5783ca'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_softmax_init' mangled-name='tw_softmax_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_softmax_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='3dc42182'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_version' mangled-name='tw_version' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_version'>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='tw_available_isas' mangled-name='tw_available_isas' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_available_isas'>
      <return type-id='8f92235e'/>
    </function-decl>
    <function-decl name='tw_cl_create' mangled-name='tw_cl_create' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_create'>
      <parameter type-id='74de950b'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_cl_release' mangled-name='tw_cl_release' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_release'>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_cl_build_log' mangled-name='tw_cl_build_log' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_build_log'>
      <parameter type-id='26a90f95'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tw_workspace_size' mangled-name='tw_workspace_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_workspace_size'>
      <parameter type-id='e9576325'/>
      <parameter type-id='b59d7dce'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tw_run' mangled-name='tw_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_run'>
      <parameter type-id='e9576325'/>
      <parameter type-id='ba3fd996'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_run_slice' mangled-name='tw_run_slice' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_run_slice'>
      <parameter type-id='e9576325'/>
      <parameter type-id='ba3fd996'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_run_parallel' mangled-name='tw_run_parallel' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_run_parallel'>
      <parameter type-id='e9576325'/>
      <parameter type-id='ba3fd996'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_packed_size' mangled-name='tw_packed_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_packed_size'>
      <parameter type-id='e9576325'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tw_pack_weights' mangled-name='tw_pack_weights' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_pack_weights'>
      <parameter type-id='e9576325'/>
      <parameter type-id='ba3fd996'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='b59d7dce'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_kernel_name' mangled-name='tw_kernel_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_kernel_name'>
      <parameter type-id='e9576325'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='tw_estimate' mangled-name='tw_estimate' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_estimate'>
      <parameter type-id='e9576325'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='ef17a580'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_multiplier_for' mangled-name='tw_multiplier_for' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_multiplier_for'>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='4aafb922'/>
      <parameter type-id='4aafb922'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_matmul_init' mangled-name='tw_matmul_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_matmul_init'>
      <parameter type-id='df03dc84'/>
      <parameter type-id='747004e0'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_cl_prepare' mangled-name='tw_cl_prepare' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_prepare'>
      <parameter type-id='e9576325'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_cl_run' mangled-name='tw_cl_run' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_run'>
      <parameter type-id='e9576325'/>
      <parameter type-id='d310ee2a'/>
      <parameter type-id='a3400861'/>
      <parameter type-id='9b16d75c'/>
      <parameter type-id='cdba83c2'/>
      <parameter type-id='ecc6a9f5'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_cl_packed_size' mangled-name='tw_cl_packed_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_packed_size'>
      <parameter type-id='e9576325'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tw_cl_pack_weights' mangled-name='tw_cl_pack_weights' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_pack_weights'>
      <parameter type-id='e9576325'/>
      <parameter type-id='d310ee2a'/>
      <parameter type-id='72975cdc'/>
      <parameter type-id='a3400861'/>
      <parameter type-id='9b16d75c'/>
      <parameter type-id='cdba83c2'/>
      <parameter type-id='ecc6a9f5'/>
      <parameter type-id='6ebd4dd5'/>
      <return type-id='d391e978'/>
    </function-decl>
    <function-decl name='tw_cl_workspace_size' mangled-name='tw_cl_workspace_size' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_workspace_size'>
      <parameter type-id='e9576325'/>
      <return type-id='b59d7dce'/>
    </function-decl>
    <function-decl name='tw_cl_kernel_name' mangled-name='tw_cl_kernel_name' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_cl_kernel_name'>
      <parameter type-id='e9576325'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='MMALIB_sizeof' mangled-name='MMALIB_sizeof' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_sizeof'>
      <parameter type-id='8f92235e'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='tw_mmalib_error' mangled-name='tw_mmalib_error' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_mmalib_error'>
      <parameter type-id='812c451e'/>
      <return type-id='80f4b756'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_init' mangled-name='MMALIB_LINALG_matrixTranspose_ixX_oxX_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixTranspose_ixX_oxX_init'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='416c76b7'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_init_checkParams' mangled-name='MMALIB_LINALG_matrixTranspose_ixX_oxX_init_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixTranspose_ixX_oxX_init_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='416c76b7'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_getHandleSize' mangled-name='MMALIB_LINALG_matrixTranspose_ixX_oxX_getHandleSize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixTranspose_ixX_oxX_getHandleSize'>
      <parameter type-id='416c76b7'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec' mangled-name='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec_checkParams' mangled-name='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixTranspose_ixX_oxX_exec_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst' mangled-name='MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixTranspose_ixX_oxX_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='416c76b7'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_mmalib_five_perfEst' mangled-name='tw_mmalib_five_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_mmalib_five_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init' mangled-name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='50d04465'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init_checkParams' mangled-name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_init_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='50d04465'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_getHandleSize' mangled-name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_getHandleSize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_getHandleSize'>
      <parameter type-id='50d04465'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec' mangled-name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams' mangled-name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_perfEst' mangled-name='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_pointwiseMatrixMatrixMultiply_ixX_ixX_oxX_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='f4cf06ab'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init_checkParams' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_init_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='f4cf06ab'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_getHandleSize' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_getHandleSize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_getHandleSize'>
      <parameter type-id='f4cf06ab'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec_checkParams' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_exec_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_perfEst' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyAccumulate_ixX_ixX_ixX_oxX_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='4aafb922'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init' mangled-name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='8bbf9a3d'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams' mangled-name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_init_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='8bbf9a3d'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize' mangled-name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_getHandleSize'>
      <parameter type-id='8bbf9a3d'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec' mangled-name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams' mangled-name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_exec_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst' mangled-name='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiply_ixX_ixX_oxX_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='4aafb922'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_mmalib_3d_init_checkParams' mangled-name='tw_mmalib_3d_init_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_mmalib_3d_init_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='8bbf9a3d'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='tw_mmalib_3d_init' mangled-name='tw_mmalib_3d_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_mmalib_3d_init'>
      <parameter type-id='812c451e'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='8bbf9a3d'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='tw_mmalib_3d_perfEst' mangled-name='tw_mmalib_3d_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='tw_mmalib_3d_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='4aafb922'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_getHandleSize' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_getHandleSize' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_getHandleSize'>
      <parameter type-id='b434b5dc'/>
      <return type-id='3ff5601b'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init_checkParams' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='68995353'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='b434b5dc'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_init'>
      <parameter type-id='812c451e'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='68995353'/>
      <parameter type-id='68995353'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='b434b5dc'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec_checkParams' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec_checkParams' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec_checkParams'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_exec'>
      <parameter type-id='812c451e'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <parameter type-id='eaa32e2f'/>
      <return type-id='8237215f'/>
    </function-decl>
    <function-decl name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_perfEst' mangled-name='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_perfEst' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='MMALIB_LINALG_matrixMatrixMultiplyBias_ixX_ixX_oxX_perfEst'>
      <parameter type-id='812c451e'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='a01f4125'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='5d6479ae'/>
      <parameter type-id='4aafb922'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_cblas_sgemm' mangled-name='cblas_sgemm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cblas_sgemm'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a6c45d85'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a6c45d85'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_sgemm_' mangled-name='sgemm_' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='sgemm_'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='bc47ccdc'/>
      <parameter type-id='361f7a7d'/>
      <parameter type-id='6d60f45d'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_cblas_dgemm' mangled-name='cblas_dgemm' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='cblas_dgemm'>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='95e97e5e'/>
      <parameter type-id='a0eb0f08'/>
      <parameter type-id='7408d286'/>
      <parameter type-id='95e97e5e'/>
      <return type-id='48b5725f'/>
    </function-decl>
    <function-decl name='tw_dgemm_' mangled-name='dgemm_' visibility='default' binding='global' size-in-bits='64' elf-symbol-id='dgemm_'>
      <parameter type-id='80f4b756'/>
      <parameter type-id='80f4b756'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='6d60f45d'/>
      <parameter type-id='a6370261'/>
      <parameter type-id='7408d286'/>
      <parameter type-id='6d60f45d'/>
      <return type-id='48b5725f'/>
    </function-decl>
  </abi-instr>
</abi-corpus>
