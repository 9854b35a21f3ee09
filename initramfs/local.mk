# initramfs-tools reads only /usr/share/initramfs-tools and /etc/initramfs-tools.
initramfsdir = $(datadir)/initramfs-tools
initramfs_hooksdir = $(initramfsdir)/hooks
initramfs_scriptsdir = $(initramfsdir)/scripts
dist_initramfs_hooks_SCRIPTS = %D%/hooks/oprofile
dist_initramfs_scripts_SCRIPTS = %D%/scripts/oprofile
