# Cases that other projects' own code makes, or that they publish. Every kernel that this CPU runs must match them.
onnx_data=/usr/share/libonnx-testdata/data

makes_cases() { # NAME LEAST COMMAND...
    cases=$work/oracles/$1.jsonl least=$2
    shift 2
    mkdir -p "$work/oracles" && PYTHONDONTWRITEBYTECODE=1 "$@" >"$cases" && [ "$(wc -l <"$cases")" -ge "$least" ]
}

if PYTHONPATH=${TW_TFLITE_MICRO:-} python3 -c 'import tflite_micro' 2>/dev/null; then
    check 'TensorFlow Lite Micro: random cases' makes_cases tflm 1000 \
        env PYTHONPATH="${TW_TFLITE_MICRO:-}" python3 tests/system/programs/tflm_cases.py 1 1100
else
    skip 'TensorFlow Lite Micro: no tflite_micro, in Python or in TW_TFLITE_MICRO'
fi

if [ -d "$onnx_data" ] && /usr/bin/python3 -c 'import onnx' 2>/dev/null; then
    check 'ONNX: the vectors that fit' makes_cases onnx 80 /usr/bin/python3 tests/system/programs/onnx_cases.py "$onnx_data"
else
    skip 'ONNX: no libonnx-testdata or python3-onnx; tests/run --setup installs them'
fi

if [ -d "$work/oracles" ] && build with-oracles tw-check --cases="$work/oracles" --types=u8,s8,s16,s32,f32 CFLAGS=-O1 \
    --ops=conv2d,pool2d,qadd,qmul,reduce,softmax,convert,lookup; then
    tally 'TensorFlow Lite Micro and ONNX: cases' "$work/with-oracles/tw-check" --cases --filter='[to][fn][ln][mx]/*'
fi
