/* A panic ends the agent, so nothing reads these tables. They are a tenth of its size. */
SECTIONS { /DISCARD/ : { *(.eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;
