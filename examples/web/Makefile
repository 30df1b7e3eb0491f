# Builds stripes.wasm for index.html. Serve this folder to see the page: a browser fetches no module from a file.
TILEWRIGHT = ../../gen/tilewright
CC = clang-19

stripes.wasm: exports.c tilewright.c
	$(CC) --target=wasm32-wasi -O2 -mexec-model=reactor -Wl,--export=image,--export=run,--export=probability -s -I. $^ -o $@

tilewright.c: ../stripes.tflite
	$(TILEWRIGHT) --model=$< --target=wasm32-wasi --output=.
