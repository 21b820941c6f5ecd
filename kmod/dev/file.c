// SPDX-License-Identifier: GPL-2.0-only
/* The device's file operations, but for ioctl. */
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/poll.h>

#include "dev/client.h"
#include "dev/dev.h"

#define COUNTERS_PAGE	(EV5PROF_COUNTERS_OFFSET >> PAGE_SHIFT)

/* Rights are judged here, once, and stay with the file. */
static int dev_open(struct inode *inode, struct file *file)
{
	struct ev5_client *client = ev5_client_create();

	if (IS_ERR(client))
		return PTR_ERR(client);
	file->private_data = client;
	return stream_open(inode, file);
}

static int dev_release(struct inode *inode, struct file *file)
{
	ev5_client_destroy(file->private_data);
	return 0;
}

static int begin_listening(struct ev5_client *client)
{
	int err = ev5_client_ensure_rings(client);

	if (!err && !READ_ONCE(client->listening)) {
		ev5_hal_listen(client->caller.slot);
		WRITE_ONCE(client->listening, true);
	}
	return err;
}

static bool enter_ring(struct ev5_client *client, unsigned int index)
{
	struct ev5_ring *ring = ev5_client_ring(client, index);

	client->reading = index;
	client->unread = ring ? ev5_ring_used(ring) : 0;
	return client->unread;
}

/*
 * A ring's head is always between two records, so taking all up to it before
 * moving on keeps records whole. Notices lead each round of the rings.
 */
static bool enter_next_ring(struct ev5_client *client)
{
	unsigned int rings = nr_cpu_ids + 1, tried;

	for (tried = 0; tried < rings; tried++)
		if (enter_ring(client, (client->reading + 1) % rings))
			return true;
	/* With all rings empty, the next round starts afresh. */
	client->reading = nr_cpu_ids;
	return false;
}

static ssize_t read_rings(struct ev5_client *client, char __user *buffer, size_t length)
{
	ssize_t step = 0;
	size_t done = 0;

	if (mutex_lock_interruptible(&client->read_mutex))
		return -ERESTARTSYS;
	while (done < length && (client->unread || enter_next_ring(client))) {
		step = ev5_ring_read(ev5_client_ring(client, client->reading), buffer + done,
				     min_t(u64, length - done, client->unread));
		if (step < 0)
			break;
		client->unread -= step;
		done += step;
		cond_resched();
	}
	mutex_unlock(&client->read_mutex);
	return done ?: step;
}

static ssize_t dev_read(struct file *file, char __user *buffer, size_t length, loff_t *offset)
{
	struct ev5_client *client = file->private_data;
	ssize_t result = begin_listening(client);

	while (!result && length) {
		result = read_rings(client, buffer, length);
		if (result)
			break;
		if (file->f_flags & O_NONBLOCK)
			return -EAGAIN;
		result = wait_event_interruptible(client->wait, ev5_client_poll(client));
	}
	return result;
}

static __poll_t dev_poll(struct file *file, poll_table *table)
{
	struct ev5_client *client = file->private_data;

	if (begin_listening(client))
		return EPOLLERR;
	poll_wait(file, &client->wait, table);
	return ev5_client_poll(client) ? EPOLLIN | EPOLLRDNORM : 0;
}

/* mmap_lock is held, which perf takes under the HAL's mutex: so not that, nor one inside it. */
static int dev_mmap(struct file *file, struct vm_area_struct *vma)
{
	struct ev5_client *client = file->private_data;
	struct ev5_ring *ring;
	u64 stride_pages;

	if (vma->vm_pgoff >= COUNTERS_PAGE && vma->vm_flags & VM_MAYSHARE)
		return ev5_ranges_mmap(&client->ranges, vma, vma->vm_pgoff - COUNTERS_PAGE);
	if (vma->vm_pgoff >= COUNTERS_PAGE)
		return -EINVAL;
	if (!ev5_client_is_configured(client))
		return -ENODATA;
	stride_pages = ev5_client_ring_stride(client) >> PAGE_SHIFT;
	if (!(vma->vm_flags & VM_SHARED) || vma->vm_pgoff % stride_pages)
		return -EINVAL;
	ring = ev5_client_ring(client, vma->vm_pgoff / stride_pages);
	return ring ? ev5_ring_mmap(ring, vma) : -ENXIO;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.open = dev_open,
	.release = dev_release,
	.read = dev_read,
	.poll = dev_poll,
	.mmap = dev_mmap,
	.unlocked_ioctl = ev5_dev_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ev5prof",
	.fops = &operations,
	.mode = 0600,
};

int ev5_dev_init(void)
{
	return misc_register(&device);
}

void ev5_dev_exit(void)
{
	misc_deregister(&device);
	ev5_follow_exit();
}
