"""What users get: tables, summary, report, overlay, clips and the review queue."""
