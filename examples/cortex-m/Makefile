# A whole firmware around the model of ../stripes.c. `make run` starts it on qemu's MPS2 board, which is a Cortex-M4.
# For a board of your own, change CORE and the memories in board.ld. The program prints through the debugger.
# Each core has a folder of its own.
TILEWRIGHT ?= ../../gen/tilewright
CORE ?= cortex-m4
CC = arm-none-eabi-gcc
CFLAGS = -mcpu=$(CORE) -mthumb -mfloat-abi=hard -O2 -Wall -Wextra -ffunction-sections -fdata-sections -I$(CORE)
LDFLAGS = -T board.ld -nostartfiles --specs=rdimon.specs -Wl,--gc-sections

$(CORE)/firmware.elf: ../stripes.c start.c $(CORE)/tilewright.c board.ld
	$(CC) $(CFLAGS) $(LDFLAGS) $(filter %.c,$^) -o $@

$(CORE)/tilewright.c: ../stripes.tflite
	"$(TILEWRIGHT)" --model=$< --target=$(CORE) --output=$(CORE)

BOARD ?= mps2-an386
.PHONY: run clean
run: $(CORE)/firmware.elf
	qemu-system-arm -M $(BOARD) -display none -serial none -monitor none -nic none -semihosting -kernel $<

clean:
	rm -rf cortex-m*/
