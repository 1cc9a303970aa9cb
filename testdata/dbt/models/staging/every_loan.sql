{{ toolkit.stacked([source('desk', 'loans'), source('raw', 'old_loans')]) }}
