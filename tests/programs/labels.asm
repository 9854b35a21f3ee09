; Two routines whose labels have neither type nor size. It is only ever assembled.
section .text
global hot
hot:
	mov ecx, 1000
.again:
	dec ecx ; hot's loop
	jnz .again
	ret
cold:
	xor eax, eax ; cold's line
	ret
