/* A panic ends the agent, so nothing reads these tables. They are a tenth of its size.
   The C start-up code refers to its own, and GNU ld will not link without those. */
SECTIONS { /DISCARD/ : { *(EXCLUDE_FILE(*crtbegin*.o *crtend*.o) .eh_frame) *(.gcc_except_table*) } } INSERT AFTER .text;
